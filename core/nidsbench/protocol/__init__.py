"""The rules of the benchmark: splits, thresholds, tracks, metrics and the ranking."""
