"""Two simulated networks, for a machine that has no data."""
