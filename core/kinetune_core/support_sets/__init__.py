"""A person's enrolment: their support recordings, and its revision."""
