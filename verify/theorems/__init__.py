"""Theorems, each a list of claims."""
