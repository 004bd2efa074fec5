"""Who read or changed whose data."""
