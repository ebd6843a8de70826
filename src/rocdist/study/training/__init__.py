"""Classifier training, which converts a data set's features into scores."""
