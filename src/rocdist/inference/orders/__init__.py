"""Tests of stochastic orders and dominance, and the Lorenz curve."""
