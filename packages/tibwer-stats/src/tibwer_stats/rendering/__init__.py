"""Render: tables as text, Markdown, CSV, LaTeX and HTML."""
