"""CTM and STM, the timed words and segments of NIST's sclite. A file holds many recordings."""

import re
import sys
from collections.abc import Iterator
from dataclasses import replace

from tibwer.model.errors import InputError
from tibwer.read.formats.timed import checked_time
from tibwer.read.rows import Rows
from tibwer.read.source import File

_WORD = "recording channel start duration word [confidence]"
_SEGMENT = "recording channel speaker start end text"
_CONFIDENCE = re.compile(r"[-+.0-9]|<?NA\b")
_SUBSETS = re.compile(r"\A<(?!\*>)[^\s<>]*>(\s+|$)")  # <*> is text that nobody could make out


def read_ctm(file: File) -> Rows:
    rows = _Records()
    for number, fields in _records(file):
        if fields[4:] and fields[4].startswith("<ALT"):
            cause = f"{file.place(number)} has {fields[4]}, and lists of alternatives are not read"
            raise InputError(f"{cause}; keep one of them")
        # A second word where the confidence belongs would be lost.
        if len(fields) < 5 or not _is_confidence(fields[5:6]):
            raise _refusal(file, number, _WORD)
        start, duration = _seconds(fields[2], fields[3], file, number)
        rows.add(number, fields, checked_time(start, start + duration, file, number), fields[4])
    return rows.of(file)


def read_stm(file: File) -> Rows:
    rows, speakers = _Records(), []
    for number, fields in _records(file):
        text = "".join(fields[5:])
        if len(fields) < 5 or re.fullmatch(r"<[^\s>]*", text):
            raise _refusal(file, number, _SEGMENT)
        time = checked_time(*_seconds(fields[3], fields[4], file, number), file, number)
        rows.add(number, fields, time, _SUBSETS.sub("", text, 1))
        speakers.append(fields[2])
    return replace(rows.of(file), labels={"speaker": speakers})


def _records(file: File) -> Iterator[tuple[int, list[str]]]:
    """Yield the first five fields of each line, and the rest of it."""
    for number, line in enumerate(file.lines(), 1):
        if (fields := line.rstrip().split(None, 5)) and not fields[0].startswith(";;"):
            yield number, fields


def _is_confidence(rest: list[str]) -> bool:
    return not rest or bool(_CONFIDENCE.match(rest[0]))


def _refusal(file: File, number: int, shape: str) -> InputError:
    return InputError(f'{file.place(number)} is not of the form "{shape}"; correct or complete it')


def _seconds(first: str, second: str, file: File, number: int) -> tuple[float, float]:
    try:
        return float(first), float(second)
    except ValueError:
        cause = f"has broken times, {first!r} and {second!r}"
        raise InputError(f"{file.place(number)} {cause}; write seconds, as 62.5") from None


class _Records:
    def __init__(self) -> None:
        self.numbers: list[int] = []
        self.names: list[str] = []
        self.channels: list[str] = []
        self.times: list[tuple[float, float]] = []
        self.texts: list[str] = []

    def add(self, number: int, fields: list[str], time: tuple[float, float], text: str) -> None:
        self.numbers.append(number)
        self.names.append(sys.intern(fields[0]))  # a hundred hours are over a million words
        self.channels.append(sys.intern(fields[1]))
        self.times.append(time)
        self.texts.append(sys.intern(text))

    def of(self, file: File) -> Rows:
        rows = Rows(file.name, self.texts, self.numbers, self.names, self.times, markup="sclite")
        return replace(
            rows, channels=self.channels, loose_id=str.casefold, fields=True, by_clock=True
        )
