"""Score: run the stages before this one, and hold the counts in a `Result`."""
