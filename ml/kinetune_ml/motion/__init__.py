"""What `ridge` knows about worn motion sensors: their features, their variations, and which way round they sit."""
