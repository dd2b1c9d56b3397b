"""The HTML report: its page, the data packed into it, its templates and its script."""
