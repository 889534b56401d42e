"""Experiments, benchmarks, the demonstration and the commands. Loaded only on use."""
