"""Stored results laid out for people and for other programs."""
