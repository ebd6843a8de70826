"""Confidence intervals and tests for AUCs and partial AUCs."""
