"""A cohort's model versions, and each person's support set and personal models."""
