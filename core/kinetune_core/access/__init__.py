"""Bearer tokens, and what their holders may reach."""
