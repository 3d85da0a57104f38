"""Flow matching: paths say what to learn, fields learn it, and the solver follows them."""
