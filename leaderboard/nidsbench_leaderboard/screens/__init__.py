"""The pages: each is a function of a `Board`."""
