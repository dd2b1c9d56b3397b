"""Formats with one sentence on each line: plain, Kaldi and sclite."""

import re

from tibwer.model.inputs.rows import locate
from tibwer.read.sheet import ID, TEXT, Sheet

_KALDI = re.compile(r"[ \t]*(?P<id>[^ \t]+)[ \t]*(?P<text>.*)")
_TRN = re.compile(r"(?P<text>.*?)[ \t]?\((?P<id>[^()]+)\)\s*")


def parse_lines(name: str, lines: list[str]) -> Sheet:
    return Sheet(name, [TEXT], [lines], range(1, len(lines) + 1), "lines")


def parse_kaldi(name: str, lines: list[str]) -> Sheet:
    return _parse_keyed(name, lines, _KALDI, "id text")


def parse_trn(name: str, lines: list[str]) -> Sheet:
    return _parse_keyed(name, lines, _TRN, "text (id)")


def _parse_keyed(name: str, lines: list[str], pattern: re.Pattern[str], shape: str) -> Sheet:
    ids, texts, numbers = [], [], []
    for number, line in enumerate(lines, 1):
        if not line.strip():
            continue
        if not (match := pattern.fullmatch(line)):
            raise ValueError(
                f'{locate(name, number)} is not of the form "{shape}"; '
                "correct it, or choose another --input-format"
            )
        ids.append(match["id"])
        texts.append(match["text"])
        numbers.append(number)
    return Sheet(name, [ID, TEXT], [ids, texts], numbers, "keyed")
