"""Dynamic time warping between many series and many templates, and the building of templates."""
