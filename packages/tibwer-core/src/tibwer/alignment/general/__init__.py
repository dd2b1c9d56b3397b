"""The general aligner: references with branches, and edits of unequal cost."""
