"""The commands: their options and help. The work is done elsewhere."""
