"""Infer: the questions that a user asks of one system, of two, or of many."""
