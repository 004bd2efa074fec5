"""What a person is asked to do, from which day to which."""
