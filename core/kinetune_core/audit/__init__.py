"""Who read or changed whose data, and what was removed."""
