"""People who share a sensor set-up and a list of activities."""
