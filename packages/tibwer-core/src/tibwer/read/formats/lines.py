"""Formats with one sentence on each line: plain, Kaldi's and sclite's trn."""

import re
from collections.abc import Sequence
from dataclasses import replace

from tibwer.model.errors import InputError, option
from tibwer.read.contents import has_digit, is_tibetan
from tibwer.read.rows import Rows
from tibwer.read.source import File, lines_in_place
from tibwer.read.titles import is_header

_KALDI_LINE = r"[ \t]*(?P<id>[A-Za-z]+ \d+:|[^ \t]+)[ \t]*(?P<text>.*)"  # "Line 1:" is one id


def read_lines(file: File) -> Rows:
    """Read plain lines. A first line that names a column, above Tibetan, is a header."""
    lines = lines_in_place(file) or file.lines()
    rows = Rows(file.name, lines, range(1, len(lines) + 1), kind="lines", padded=True)
    first, _, rest = file.head.partition("\n")
    has_header = is_header(first) and is_tibetan([rest]) and file.options.input_format != "lines"
    return rows.take(range(1, len(rows))) if has_header else rows


def read_kaldi(file: File) -> Rows:
    rows = _read_keyed(file, file.lines(), _KALDI_LINE, "id text")
    ids = rows.ids or ()
    if ids and (is_header(f"{ids[0]} {rows.texts[0]}") or _starts_with_titles(ids, rows.texts)):
        return rows.take(range(1, len(rows)))
    if is_tibetan(ids) and file.options.input_format != "kaldi":
        cause = f"{file.name} is named like Kaldi's text, but has Tibetan where the ids belong"
        as_lines, as_kaldi = option("input_format", "lines"), option("input_format", "kaldi")
        raise InputError(f"{cause}; pass ", as_lines, " or ", as_kaldi)
    return replace(rows, fields=True)


def _starts_with_titles(ids: Sequence[str], texts: Sequence[str]) -> bool:
    """Tell whether two plain words stand above numbered ids and Tibetan texts."""
    is_odd = len(ids) > 1 and has_digit(ids[1]) and not has_digit(ids[0])
    return is_odd and is_tibetan(texts[1:]) and bool(re.fullmatch(r"(?a)\w+", texts[0]))


def read_trn(file: File) -> Rows:
    lines = ["" if line.lstrip().startswith(";;") else line for line in file.lines()]
    rows = _read_keyed(file, lines, r"(?P<text>.*?)[ \t]?\((?P<id>[^()]+)\)\s*", "text (id)")
    return replace(rows, markup="sclite", loose_id=str.casefold, fields=True)


def _read_keyed(file: File, lines: list[str], pattern: str, shape: str) -> Rows:
    ids, texts, numbers = [], [], []
    matches = re.compile(pattern).fullmatch
    for number, line in enumerate(lines, 1):
        if not line.strip():
            continue
        if not (match := matches(line)):
            cause = f'{file.place(number)} is not of the form "{shape}"'
            raise InputError(f"{cause}; correct it, or choose another ", option("input_format"))
        ids.append(match["id"].strip())
        texts.append(match["text"])
        numbers.append(number)
    return Rows(file.name, texts, numbers, ids)
