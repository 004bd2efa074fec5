"""What has happened in a cohort: its feed, and the webhooks that are sent it."""
