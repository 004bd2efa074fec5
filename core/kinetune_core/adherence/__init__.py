"""What a person did against what was prescribed, by day and by week."""
