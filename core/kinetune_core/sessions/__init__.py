"""What was done in a session: its analysis, and a clinician's corrections."""
