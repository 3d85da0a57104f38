"""Detectors that read the sequence of a flow's first packets."""
