"""Signals, the sensors that give them, and the windows that are cut from them."""
