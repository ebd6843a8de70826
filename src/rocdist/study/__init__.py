"""The stages of a study: data preparation, classifier training and tabulation of results."""
