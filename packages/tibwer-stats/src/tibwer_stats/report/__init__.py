"""Report: a whole evaluation as one HTML file."""
