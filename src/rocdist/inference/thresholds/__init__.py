"""Diagnostic accuracy at a threshold, and the choice of a threshold."""
