"""From the signal of a session to its sets: candidates from repetition templates, each verified as a whole."""
