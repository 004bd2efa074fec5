"""Stored signals. Windows are cut from them when needed."""
