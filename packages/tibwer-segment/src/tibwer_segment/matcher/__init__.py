"""The compiled matcher: dictionary words at the speed of a syllable split."""
