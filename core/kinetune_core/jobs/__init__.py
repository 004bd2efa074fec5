"""Background work, as database rows. A job may run twice, but commits once."""
