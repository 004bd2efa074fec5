"""Novelty detection: recognising a window that is none of a person's activities."""
