"""A word segmenter whose model ships with the package."""
