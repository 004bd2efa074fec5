"""What a personal model made of a session recording."""
