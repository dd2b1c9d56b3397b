"""Segment: from text to the units that are compared."""
