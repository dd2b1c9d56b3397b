"""Align: from two sequences of units to the edits between them."""
