"""CTM and STM, the timed words and segments of NIST's sclite. A file holds many recordings."""

import re
import sys
from collections.abc import Iterator
from dataclasses import replace

from tibwer.model.errors import InputError
from tibwer.read.formats.timed import checked_time
from tibwer.read.rows import Rows
from tibwer.read.text import File

_COMMENTS, _NUMBER = r"\s*(;;.*\s+)*", r"[ \t]+\d+(\.\d*)?"
_CHANNEL = r"[^\s,]+[ \t]+\w{1,2}"
_CTM = re.compile(rf"{_COMMENTS}{_CHANNEL}[ \t]+\d+\.\d*{_NUMBER}[ \t]+\S", re.ASCII)
_STM = re.compile(rf"{_COMMENTS}{_CHANNEL}[ \t]+\S+{_NUMBER}{_NUMBER}\s", re.ASCII)
_WORD = "recording channel start duration word [confidence]"
_SEGMENT = "recording channel speaker start end text"
_SUBSETS = re.compile(r"<(?!\*>)[^\s<>]*>(\s+|$)")  # <*> is text that nobody could make out


def looks_like_ctm(head: str) -> bool:
    return bool(_CTM.match(head))


def looks_like_stm(head: str) -> bool:
    return bool(_STM.match(head))


def read_ctm(file: File) -> Rows:
    words = []
    for number, (name, channel, start, duration, rest) in _records(file, 4, _WORD):
        word, *more = rest.split()
        if word.startswith("<ALT") or (more and not re.fullmatch(r"[-+.\deE]+|NA|<NA>", more[0])):
            raise _refusal(file, number, _WORD)
        begin, length = _seconds(start, duration, file, number)
        time = checked_time(begin, begin + length, file, number)
        words.append((number, sys.intern(name), channel, time, sys.intern(word)))
    return _as_rows(file, words)


def read_stm(file: File) -> Rows:
    segments, speakers = [], []
    for number, (name, channel, speaker, start, rest) in _records(file, 4, _SEGMENT):
        end, text = [*rest.split(None, 1), ""][:2]
        time = checked_time(*_seconds(start, end, file, number), file, number)
        if subsets := _SUBSETS.match(text):
            text = text[subsets.end() :]
        elif re.fullmatch(r"<[^\s>]*", text):
            raise _refusal(file, number, _SEGMENT)
        segments.append((number, name, channel, time, text))
        speakers.append(speaker)
    return replace(_as_rows(file, segments), labels={"speaker": speakers}, markup="sclite")


def _records(file: File, fields: int, shape: str) -> Iterator[tuple[int, list[str]]]:
    """The first `fields` of each line, and the rest of it."""
    for number, line in enumerate(file.lines(), 1):
        if (line := line.strip()) and not line.startswith(";;"):
            if len(parts := line.split(None, fields)) <= fields:
                raise _refusal(file, number, shape)
            yield number, parts


def _refusal(file: File, number: int, shape: str) -> InputError:
    return InputError(f'{file.place(number)} is not of the form "{shape}"; correct or complete it')


def _seconds(first: str, second: str, file: File, number: int) -> tuple[float, float]:
    try:
        return float(first), float(second)
    except ValueError:
        cause = f"has broken times, {first!r} and {second!r}"
        raise InputError(f"{file.place(number)} {cause}; write seconds, as 62.5") from None


def _as_rows(file: File, rows: list[tuple[int, str, str, tuple[float, float], str]]) -> Rows:
    """Each channel is a recording. It is named only where a file has several, as sides differ."""
    if not rows:
        return Rows(file.name, (), ())
    numbers, names, channels, times, texts = zip(*rows, strict=True)
    first = dict(zip(names, channels, strict=True))
    if several := {n for n, channel in zip(names, channels, strict=True) if channel != first[n]}:
        names = tuple(
            f"{n}/{c}" if n in several else n for n, c in zip(names, channels, strict=True)
        )
    return Rows(file.name, texts, numbers, names, times, loose_id=str.casefold)
