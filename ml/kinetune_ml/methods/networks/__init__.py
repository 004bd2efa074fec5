"""The torch parts that the neural methods share."""
