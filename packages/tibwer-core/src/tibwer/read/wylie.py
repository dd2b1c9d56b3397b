"""`wylie`: converting a side to Tibetan script."""

import re
from dataclasses import replace

from tibwer.model import siblings
from tibwer.model.errors import option
from tibwer.read.rows import Rows, is_ignored


def from_wylie(rows: Rows, ignore: str | None) -> Rows:
    """Matches of `ignore` go first, since conversion would disguise a tag."""
    convert = siblings.require(siblings.SEGMENT, option("wylie")).from_wylie
    texts = [
        convert(re.sub(ignore, "", text) if ignore else text)
        if text and not is_ignored(text)
        else text
        for text in rows.texts
    ]
    return replace(rows, texts=texts)
