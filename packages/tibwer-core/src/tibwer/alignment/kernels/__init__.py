"""The compiled aligners. docs/algorithm.md explains them, and oracle.py defines what they give."""
