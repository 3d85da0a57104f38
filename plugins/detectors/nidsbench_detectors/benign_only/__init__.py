"""Detectors that never see an attack."""
