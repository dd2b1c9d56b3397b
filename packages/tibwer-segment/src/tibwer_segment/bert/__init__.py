"""Words from a part-of-speech tagger: load it, cut texts to fit, and cut words by offsets."""
