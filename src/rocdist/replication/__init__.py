"""Replication of Capaldo et al. and of Rossa. No lower layer imports this package."""
