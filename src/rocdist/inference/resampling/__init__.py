"""The resampling engine, and the bootstrap and permutation schemes that run on it."""
