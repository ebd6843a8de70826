"""Evaluation of predicted risks and of markers for censored outcomes."""
