"""The flags, by task. Each file adds its own, and turns them into the keywords of a Python call."""
