"""Formats with one sentence on each line: plain, Kaldi's, sclite's trn and icefall's."""

import re
from dataclasses import replace
from typing import Any

from tibwer.model.errors import InputError, option
from tibwer.read.columns import is_header
from tibwer.read.contents import has_digit, is_tibetan
from tibwer.read.rows import Rows, Sheet
from tibwer.read.source import File, lines_in_place


def read_lines(file: File) -> Rows:
    """Read plain lines. A first line that names a column, above Tibetan, is a header."""
    lines = lines_in_place(file) or file.lines()
    rows = Rows(file.name, lines, range(1, len(lines) + 1), kind="lines", padded=True)
    first, _, rest = file.head.partition("\n")
    has_header = is_header(first) and is_tibetan([rest]) and file.options.input_format != "lines"
    return rows.take(range(1, len(rows))) if has_header else rows


def read_kaldi(file: File) -> Rows:
    rows = _read_keyed(file, file.lines(), r"[ \t]*(?P<id>[^ \t]+)[ \t]*(?P<text>.*)", "id text")
    ids = rows.ids or ()
    is_odd = (
        len(ids) > 1 and has_digit(ids[1]) and not has_digit(ids[0]) and is_tibetan(rows.texts[1:])
    )
    if ids and (
        is_header(f"{ids[0]} {rows.texts[0]}")
        or (is_odd and re.fullmatch("(?a)\\w+", rows.texts[0]))
    ):
        return rows.take(range(1, len(rows)))
    if is_tibetan(ids) and file.options.input_format != "kaldi":
        cause = f"{file.name} is named like Kaldi's text, but has Tibetan where the ids belong"
        as_lines, as_kaldi = option("input_format", "lines"), option("input_format", "kaldi")
        raise InputError(f"{cause}; pass ", as_lines, " or ", as_kaldi)
    return rows


def read_trn(file: File) -> Rows:
    lines = ["" if line.lstrip().startswith(";;") else line for line in file.lines()]
    rows = _read_keyed(file, lines, r"(?P<text>.*?)[ \t]?\((?P<id>[^()]+)\)\s*", "text (id)")
    return replace(rows, markup="sclite", loose_id=str.casefold, fields=True)


def read_icefall(file: File) -> Sheet:
    """Read `recogs`, in which each id has a line for its reference and one for its prediction."""
    from ast import literal_eval

    sides: dict[str, dict[str, str]] = {"ref": {}, "hyp": {}}
    numbers: dict[str, int] = {}
    for number, line in enumerate(file.lines(), 1):
        if not line.strip() or re.match(r"\S+:\s+timestamp", line):
            continue
        try:
            id, side, words = re.findall(r"^(\S+):\s+(ref|hyp)=(.*)", line)[0]
            text = " ".join(literal_eval(words))
        except (IndexError, ValueError, TypeError, SyntaxError, RecursionError):
            cause = f"{file.place(number)} is not of the form \"id: ref=['word', ...]\""
            raise InputError(f"{cause}; correct it, or write the file again") from None
        if id in sides[side]:
            raise InputError(f"{file.place(number)}: duplicate id {id!r}; make it unique")
        sides[side][id] = text
        numbers.setdefault(id, number)
    columns: list[list[Any]] = [
        list(numbers),
        *(list(map(texts.get, numbers)) for texts in sides.values()),
    ]
    return Sheet(file.name, ["id", *sides], columns, list(numbers.values()), fields=True)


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
