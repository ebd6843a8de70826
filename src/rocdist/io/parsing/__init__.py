"""Parsing a column as numbers, labels, an outcome or a part of the study design."""
