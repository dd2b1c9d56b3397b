"""Formats with one sentence on each line: plain, Kaldi and sclite."""

import re
from dataclasses import replace

from tibwer.model.errors import InputError, option
from tibwer.read.contents import is_keyed, is_tibetan
from tibwer.read.rows import Rows
from tibwer.read.source import File, lines_in_place

_KALDI = re.compile(r"[ \t]*(?P<id>[^ \t]+)[ \t]*(?P<text>.*)")
_TRN = re.compile(r"(?P<text>.*?)[ \t]?\((?P<id>[^()]+)\)\s*")

_ID = r"[^\s,;\u0f00-\u0fff]"
# Before Wylie, only a digit or an underscore tells an id from a first word.
_STARTS_WITH_ID = re.compile(
    rf"\s*((?={_ID}*[\d_]){_ID}+(?=[ \t]|$)|{_ID}+(?=[ \t]+(?:<\S+> *)?[\u0f00-\u0fff]))"
)
_ENDS_WITH_ID = re.compile(rf".*\(({_ID}{{1,200}})\)\s*$")


def read_lines(file: File) -> Rows:
    lines = lines_in_place(file) or file.lines()
    return Rows(file.name, lines, range(1, len(lines) + 1), kind="lines", padded=True)


def read_kaldi(file: File) -> Rows:
    return _read_keyed(file, file.lines(), _KALDI, "id text")


def read_trn(file: File) -> Rows:
    lines = ["" if line.lstrip().startswith(";;") else line for line in file.lines()]
    rows = _read_keyed(file, lines, _TRN, "text (id)")
    return replace(rows, markup="sclite", loose_id=str.casefold)


def looks_like_kaldi(head: str) -> bool:
    return is_keyed(head, _STARTS_WITH_ID)


def looks_like_trn(head: str) -> bool:
    return is_keyed(head, _ENDS_WITH_ID)


def _read_keyed(file: File, lines: list[str], pattern: re.Pattern[str], shape: str) -> Rows:
    ids, texts, numbers = [], [], []
    for number, line in enumerate(lines, 1):
        if not line.strip():
            continue
        if not (match := pattern.fullmatch(line)):
            cause = f'{file.place(number)} is not of the form "{shape}"'
            raise InputError(f"{cause}; correct it, or choose another ", option("input_format"))
        ids.append(match["id"].strip())
        texts.append(match["text"])
        numbers.append(number)
    rows = Rows(file.name, texts, numbers, ids)
    if not is_tibetan(ids):
        return rows
    remedy = option("input_format", "lines")
    return rows.noting(f"{file.name} has Tibetan for ids; if it is plain text, pass {remedy}")
