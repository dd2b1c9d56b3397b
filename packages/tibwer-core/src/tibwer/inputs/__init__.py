"""Read and pair: from what users have to checked predictions and references."""
