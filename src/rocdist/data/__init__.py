"""A validated data set in memory, its outcome, and the views that analyses receive."""
