"""The metrics, and the `Scorer` that runs them."""
