"""Pseudonymous members of a cohort."""
