"""Checks of the internal consistency of a paper's reported numbers, without the raw data."""
