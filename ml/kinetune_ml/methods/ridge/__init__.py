"""The default method for motion sensors."""
