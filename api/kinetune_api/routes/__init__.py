"""One module per noun. An endpoint checks access through its parameters, and calls `kinetune_core`."""
