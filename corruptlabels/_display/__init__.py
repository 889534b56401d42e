"""Summaries, reports and plots."""
