"""Result types, confidence levels and multiplicity adjustment."""
