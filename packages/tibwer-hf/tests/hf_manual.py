"""Running the manual's own code."""

import re
from pathlib import Path

PAGE = Path(__file__).parents[3] / "docs" / "hugging-face.md"


def run_block(holding, **names):
    """Run the one Python block that holds this text, and return its namespace."""
    blocks = re.findall(r"^```python\n(.*?)^```", PAGE.read_text(encoding="utf-8"), re.S | re.M)
    (block,) = [block for block in blocks if holding in block]
    exec(block, names)
    return names
