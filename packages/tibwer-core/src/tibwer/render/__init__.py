"""Render: from results to text and files."""
