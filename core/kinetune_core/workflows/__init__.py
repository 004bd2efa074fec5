"""Every write that spans nouns. `consequences` decides what follows from each."""
