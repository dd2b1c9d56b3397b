"""Normalise: remove the differences that should not count as errors."""
