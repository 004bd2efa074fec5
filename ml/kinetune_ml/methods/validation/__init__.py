"""Scoring a model on people that it was not trained on."""
