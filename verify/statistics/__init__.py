"""Estimates, statistical bounds and verdicts. Nothing here knows a law or a rule."""
