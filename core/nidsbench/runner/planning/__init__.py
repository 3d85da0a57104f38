"""Turning a selection into tasks, and into recorded skips where a pairing cannot work."""
