"""Bundles: results in one JSON file, to export, import and verify."""
