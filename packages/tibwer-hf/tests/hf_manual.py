"""Running the manual's own code."""

import re
from pathlib import Path

DOCS = Path(__file__).parents[3] / "docs"


def run_block(holding, **names):
    """Run the one Python block that holds this text, and return its namespace."""
    pages = "".join(page.read_text(encoding="utf-8") for page in DOCS.rglob("*.md"))
    blocks = re.findall(r"^```python\n(.*?)^```", pages, re.S | re.M)
    (block,) = [block for block in blocks if holding in block]
    exec(block, names)
    return names
