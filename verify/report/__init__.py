"""Stored results in, terminal text and HTML out. Nothing here computes a statistic."""
