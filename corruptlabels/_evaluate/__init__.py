"""Metrics, curves, comparisons and diagnostics, on the true labels."""
