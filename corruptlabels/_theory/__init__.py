"""The maths: corruption, settings, the link, thresholds, immunity, regret and metrics."""
