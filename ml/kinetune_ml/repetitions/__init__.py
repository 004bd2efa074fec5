"""Finding the repetitions and holds in a signal, and the templates that enrolment makes of them."""
