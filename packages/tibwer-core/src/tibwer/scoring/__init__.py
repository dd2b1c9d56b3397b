"""From texts to a `Result`: normalise, choose a reading, segment, align."""
