"""Immutable population models, numbered per cohort, and the alias `live`."""
