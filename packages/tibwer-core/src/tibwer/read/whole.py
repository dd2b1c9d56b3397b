"""`--whole`: scoring pages whose line breaks differ."""

import re
from dataclasses import replace

from tibwer.read.sheet import Sheet
from tibwer.read.text import join_lines
from tibwer.text.builtin import SYLLABLE_DELIMITERS

_LETTER = rf"[^\s{SYLLABLE_DELIMITERS}]"
_BREAK_BETWEEN_LETTERS = re.compile(rf"(?<={_LETTER})\n+(?={_LETTER})")


def unwrap(sheet: Sheet) -> Sheet:
    """Take the line breaks out of each page. A line file is one page."""
    if sheet.kind == "lines":
        sheet = replace(sheet, columns=[[join_lines(sheet.columns[0])]], origins=[sheet.name])
    elif sheet.kind != "pages":
        raise ValueError(f"--whole is for plain text and pages, but {sheet.name} has rows; omit it")
    *others, texts = sheet.columns
    # A break that alone parts two syllables becomes a space, so that they stay apart.
    unwrapped = [_BREAK_BETWEEN_LETTERS.sub(" ", text).replace("\n", "") for text in texts]
    return replace(sheet, columns=[*others, unwrapped])
