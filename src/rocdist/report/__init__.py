"""Figures and the HTML report. This package formats results and computes no statistics."""
