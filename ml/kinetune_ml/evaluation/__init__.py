"""Scoring methods on people that they were not trained on."""
