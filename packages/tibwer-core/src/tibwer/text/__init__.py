"""From a text to its units: normalisation, markup and the built-in segmenters."""
