"""Confidence bands and tests for entire ROC curves."""
