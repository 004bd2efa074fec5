"""First-order MAML, on either encoder."""
