"""Dictionary words: find the dictionary, let botok read it, keep its lexicon, and match."""
