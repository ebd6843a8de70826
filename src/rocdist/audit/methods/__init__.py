"""Standard statistical methods for recomputing the result table cell that a claim refers to."""
