"""`whole`: scoring pages and recordings whose line breaks differ."""

import re
from dataclasses import replace

from tibwer.model.errors import InputError, option
from tibwer.read.references import unwrap_marked
from tibwer.read.rows import Rows, is_ignored
from tibwer.read.text import join_lines
from tibwer.text.builtin import SYLLABLE_DELIMITERS

_LETTER = rf"[^\s{SYLLABLE_DELIMITERS}]"
_BREAK_BETWEEN_LETTERS = re.compile(rf"(?<={_LETTER})\n+(?={_LETTER})")


def unwrap(rows: Rows, markup: str | None = None) -> Rows:
    """Take the line breaks out of each page. A plain file is one page, and so is a recording."""
    if rows.times is not None:
        rows = _by_recording(rows)
    elif rows.kind == "lines":
        rows = replace(rows, texts=[join_lines(rows.texts)], origins=[rows.name])
    elif rows.kind != "pages":
        cause = f" is for plain text and pages, but {rows.name} has rows; omit it"
        raise InputError(option("whole", True), cause)
    if markup == "derge":
        texts = [unwrap_marked(text, rows.place(row)) for row, text in enumerate(rows.texts)]
        return replace(rows, texts=texts)
    return replace(rows, texts=list(map(unbreak, rows.texts)))


def unbreak(text: str) -> str:
    """A break that alone parts two syllables becomes a space, so that they stay apart."""
    return _BREAK_BETWEEN_LETTERS.sub(" ", text).replace("\n", "")


def _by_recording(rows: Rows) -> Rows:
    cues: dict[str, list[int]] = {}
    for row, id in enumerate(rows.ids or [""] * len(rows)):
        cues.setdefault(id, []).append(row)
    times = rows.times or []
    in_order = (sorted(found, key=lambda row: times[row][0]) for found in cues.values())
    spoken = ["" if is_ignored(text) else text for text in rows.texts]
    if spoken != list(rows.texts):
        cause = (
            f"{option('whole', True)} charges what is said in the ignored segments of {rows.name}"
        )
        rows = rows.noting(f"{cause}; omit it to leave that out")
    texts = [join_lines([spoken[row] for row in found]) for found in in_order]
    firsts = rows.take([found[0] for found in cues.values()])
    # A recording may have several speakers, so a cue's own labels do not carry over.
    labels = {name: values for name, values in firsts.labels.items() if name == "folder"}
    labels["recording"] = firsts.ids or [rows.name]
    return replace(firsts, texts=texts, times=None, kind="pages", labels=labels)
