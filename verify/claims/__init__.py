"""Measurements in, verdicts out. Nothing here draws a random number."""
