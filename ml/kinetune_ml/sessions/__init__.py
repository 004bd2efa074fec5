"""From the windows of a session to its bouts and repetitions."""
