"""Read and pair: from files and folders to a `Corpus`."""
