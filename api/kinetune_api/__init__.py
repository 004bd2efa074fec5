"""The HTTP service: routes, authentication and problem replies."""
