"""Check and pair: from Python arguments to equally many predictions and references."""
