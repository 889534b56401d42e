"""Checks of numbers, counts per score, draws and saving."""
