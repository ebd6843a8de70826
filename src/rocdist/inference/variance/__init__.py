"""Variance estimation from influence values, and intervals for proportions."""
