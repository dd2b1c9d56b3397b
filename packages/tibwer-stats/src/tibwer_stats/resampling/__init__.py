"""Resample: the random draws, and the intervals and p-values that follow from them."""
