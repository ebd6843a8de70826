"""Verification of published claims: each one is recomputed and receives a verdict."""
