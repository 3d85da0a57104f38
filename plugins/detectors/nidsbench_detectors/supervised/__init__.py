"""Detectors trained on labelled benign and attack flows."""
