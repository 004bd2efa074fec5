"""What must stay gone: erasing it, and doing so again after a restore."""
