"""`wylie`: converting a side to Tibetan script."""

import re
import warnings
from dataclasses import replace

from tibwer.model import siblings
from tibwer.model.errors import ScoringWarning, option
from tibwer.read.rows import Rows, is_ignored


def from_wylie(rows: Rows, ignore: str | None) -> Rows:
    """Matches of `ignore` go first, since conversion would disguise a tag."""
    convert = siblings.require(siblings.SEGMENT, option("wylie")).from_wylie
    texts = list(rows.texts)
    spoken = [row for row, text in enumerate(texts) if text and not is_ignored(text)]
    wylie = [re.sub(ignore, "", texts[row]) if ignore else texts[row] for row in spoken]
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", ScoringWarning)
        for row, text in zip(spoken, convert(wylie), strict=True):
            texts[row] = text
    doubts = [str(each.message) for each in caught if each.category is ScoringWarning]
    if rows.markup and any("{" in text for text in wylie):
        doubts.append("its alternatives were converted as Wylie, where / is a shad; resolve them")
    name = f"{rows.name}, column {rows.column}" if rows.column else rows.name
    return replace(rows, texts=texts).noting(*(f"{name}: {doubt}" for doubt in doubts))
