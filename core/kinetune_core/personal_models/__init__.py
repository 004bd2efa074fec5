"""One model version adapted to one revision of one person's support set."""
