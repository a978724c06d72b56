"""Neighbours, votes, caps and the adaptive rule. Nothing here knows of distributions."""
