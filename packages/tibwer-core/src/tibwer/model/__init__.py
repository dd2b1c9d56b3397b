"""What every stage shares: results, settings, checked arguments and errors."""
