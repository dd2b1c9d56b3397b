"""Read: from results, dicts, arrays and labels to what is resampled."""
