"""What the methods compute from windows."""
