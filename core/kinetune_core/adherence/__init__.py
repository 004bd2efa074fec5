"""What was prescribed, and what a person did against it."""
