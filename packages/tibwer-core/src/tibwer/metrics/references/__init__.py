"""References that are more than one string. A reading is chosen for each, and then scored."""
