"""Diagnose: how a system is wrong, rather than how much."""
