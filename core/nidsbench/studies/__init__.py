"""`nidsbench reproduce`: published experiments, each a few configs for the same harness."""

STUDIES = ("transfer-attacks", "layered-defenses", "flow-matching")
"""Each is the module of that name, which defines `STUDY`."""
