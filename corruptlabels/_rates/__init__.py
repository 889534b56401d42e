"""Estimates of the noise rates, calibration, wrong labels and rates by group."""
