"""Recordings with times: SRT, WebVTT and Whisper's JSON."""

import html
import json
import math
import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import count
from typing import Any, NamedTuple

from tibwer.model.errors import InputError
from tibwer.read.rows import Rows, Words
from tibwer.read.source import File
from tibwer.read.texts import unbreak


class Cue(NamedTuple):
    line: int
    time: tuple[float, float]
    text: str
    speaker: str = ""
    words: Words = ()


def checked_time(start: float, end: float, file: File, line: int) -> tuple[float, float]:
    if not 0 <= start <= end < math.inf:
        cause = f"runs from {start:g} s to {end:g} s, which cannot be"
        raise InputError(f"{file.place(line)} {cause}; correct its times")
    return start, end


def as_rows(file: File, cues: Sequence[Cue]) -> Rows:
    """A file without cues is a recording in which nothing was heard."""
    lines, times, texts, speakers, words = zip(*cues or [Cue(1, (0.0, 0.0), "")], strict=True)
    rows = Rows(file.name, texts, lines, times=times, words=words if any(words) else None)
    if not cues:
        return rows.noting(f"{file.name} has no cues, so it is scored as silence")
    return replace(rows, labels={"speaker": speakers}) if any(speakers) else rows


_CLOCK = r"(?:(\d+):)?([0-5]?\d):([0-5]?\d)[,.](\d{1,3})"
_TIMES = re.compile(rf"{_CLOCK}\s*-->\s*{_CLOCK}(?:\s.*)?", re.ASCII)
_BROKEN_TIMES = re.compile(r"(?=.*-->).*\d:\d|\d+:\d+(:\d+)?[,.]\d+\s*[-–—>→]", re.ASCII)
_SRT = re.compile(rf"\s*(\d+\s+)?{_CLOCK}\s*-->", re.ASCII)
_NUMBER = re.compile("[0-9]+")
_STUB = re.compile(r"[0-9]+(:[0-9:,. -]*)?$")  # a cue's number, or the start of its times
_ASIDE = re.compile(r"(WEBVTT|NOTE|STYLE|REGION)(\s|$)")
_DIARISED = r"^(?:\[(SPEAKER[ _]?\d+)\]:?|(SPEAKER[ _]?\d+):)"  # as WhisperX and its like write it
_SPEAKER = re.compile(rf"<v(?:\.[^\s>]*)?\s+([^>]*)>|{_DIARISED}", re.IGNORECASE)
# Other tags, such as <noise>, are the transcriber's own, and left to normalisation.
_STYLING = re.compile(
    r"<rt>.*?(</rt>|(?=</ruby>))|</?([bciusv]|em|strong|font|span|lang|ruby)([.\s][^>]*)?>"
    rf"|<[\d:.]+>|\{{(\\[^}}]*|/?[biu])\}}|{_DIARISED}",
    re.IGNORECASE | re.MULTILINE,
)
_BREAK = re.compile(r"<br\s*/?>|\\N")


def looks_like_srt(head: str) -> bool:
    return bool(_SRT.match(head))


def looks_like_vtt(head: str) -> bool:
    return head.lstrip().startswith("WEBVTT")


def read_subtitles(file: File) -> Rows:
    lines = [line.strip() for line in file.lines()]
    # A line end that was converted twice leaves a blank line after every line.
    step = 1 if any(lines[1::2]) else 2
    web = looks_like_vtt(file.head)
    cues: list[tuple[int, tuple[float, float], list[str]]] = []
    text: list[str] = []  # of the last cue, or of what precedes the first
    loose = 0  # the lines of the last block, while it has no times: a cue's name, or stray text
    after_blank, aside, numbered, last = True, False, False, 0
    for number, line in zip(count(1, step), lines[::step], strict=False):
        if not line:
            after_blank, aside = True, False
            continue
        if match := _TIMES.fullmatch(line):
            numbered = numbered or (not cues and bool(text))
            # A blank line may stray between a cue's name and its times.
            heads = loose == 1 and (not after_blank or (numbered and len(text) > 1))
            if text and ((web and heads) or ((numbered or heads) and _NUMBER.fullmatch(text[-1]))):
                text.pop()
            if text and not cues and not web:
                raise _not_in_a_cue(file, lines)
            start, end = _seconds(*match.group(1, 2, 3, 4)), _seconds(*match.group(5, 6, 7, 8))
            cues.append((number, checked_time(start, end, file, number), text := []))
            loose, aside = 0, False
        elif aside or (web and after_blank and _ASIDE.match(line)):
            loose, aside = 0, True
        elif _BROKEN_TIMES.match(line) or (loose == 1 and text[1:][-1:] == [str(len(cues) + 1)]):
            example = "00:01:02,500 --> 00:01:04,000".replace(",", "." if web else ",")
            raise InputError(f"{file.place(number)} has broken times; write them as {example}")
        else:
            text.append(line)
            loose = 1 if after_blank else loose and loose + 1
        after_blank, last = False, number
    if text and not cues:
        raise _not_in_a_cue(file, lines)
    # A cut in the last cue's text does not show.
    if _TIMES.fullmatch(lines[-1] if lines else "") or (
        loose and text[1:] and _STUB.match(text[-1])
    ):
        raise InputError(f"{file.place(last)} ends in the middle of a cue; copy the file again")
    return as_rows(file, [_cue(*cue) for cue in cues])


def _seconds(hours: str | None, minutes: str, seconds: str, fraction: str) -> float:
    return float(f"{int(hours or 0) * 3600 + int(minutes) * 60 + int(seconds)}.{fraction}")


def _not_in_a_cue(file: File, lines: list[str]) -> InputError:
    first = next(number for number, line in enumerate(lines, 1) if line)
    return InputError(f"{file.place(first)} is not in a cue; give it a line of times, or remove it")


def _cue(line: int, time: tuple[float, float], lines: list[str]) -> Cue:
    text = "\n".join(lines)
    speaker = match[1] or match[2] or match[3] if (match := _SPEAKER.search(text)) else ""
    plain = html.unescape(_STYLING.sub("", _BREAK.sub("\n", text)))
    return Cue(line, time, unbreak("\n".join(map(str.strip, plain.strip().split("\n")))), speaker)


_SEGMENTS = re.compile(r'"segments"\s*:\s*\[')
_SEVERAL_RECORDS = re.compile(r"\}\s*\n\s*\{")
# The whole transcript comes first, and may be longer than the head.
_OPEN_TEXT = re.compile(r'\s*\{[^{}]*?"text"\s*:\s*"(?:[^"\\]|\\.)*+\\?(",?[^{}]{0,20})?')


def looks_like_whisper(head: str) -> bool:
    is_object = head.lstrip().startswith("{") and not _SEVERAL_RECORDS.search(head)
    return is_object and bool(_SEGMENTS.search(head) or _OPEN_TEXT.fullmatch(head))


def read_whisper(file: File) -> Rows:
    text = file.text()
    try:
        document = json.loads(text)
    except json.JSONDecodeError as error:
        cause = f"is broken JSON ({error.msg.removesuffix(' at')}, column {error.colno})"
        raise InputError(
            f"{file.place(error.lineno)} {cause}; correct it, or copy it again"
        ) from None
    except RecursionError:
        document = None
    segments = document.get("segments") if isinstance(document, dict) else None
    if not isinstance(segments, list):
        raise InputError(
            f'{file.name} has no list of "segments", as Whisper writes; check the file'
        )
    lines = _lines_of_segments(text, len(segments))
    return as_rows(file, [_segment(*each, file) for each in zip(segments, lines, strict=True)])


def _lines_of_segments(text: str, count: int) -> list[int]:
    """The line on which each begins. `json` does not say, so its decoder is run on each in turn."""
    lines, line, seen = [], 1, 0
    end = match.end() if (match := _SEGMENTS.search(text)) else 0
    if "\n" not in text:
        return [1] * count
    skip, decode = re.compile(r"[\s,]*").match, json.JSONDecoder().raw_decode
    for _ in range(count):
        start = found.end() if (found := skip(text, end)) else end
        line, seen = line + text.count("\n", seen, start), start
        lines.append(line)
        try:
            _, end = decode(text, start)
        except ValueError:  # an inner object had "segments" too
            return [1] * count
    return lines


def _is_timed(part: Any, key: str) -> bool:
    return (
        isinstance(part, dict)
        and isinstance(part.get(key), str)
        and all(type(part.get(edge)) in (int, float) for edge in ("start", "end"))
    )


def _segment(segment: Any, line: int, file: File) -> Cue:
    if not _is_timed(segment, "text"):
        cause = 'has a segment that lacks its "text", or its "start" and "end" in seconds'
        raise InputError(f"{file.place(line)} {cause}; correct it")
    time = checked_time(segment["start"], segment["end"], file, line)
    return Cue(
        line, time, segment["text"].strip(), str(segment.get("speaker") or ""), _words(segment)
    )


def _words(segment: dict[str, Any]) -> Words:
    text, end = segment["text"].strip(), 0
    words = []
    for word in segment["words"] if isinstance(segment.get("words"), list) else ():
        # whisper-timestamped has the other key
        if _is_timed(word, key := "word") or _is_timed(word, key := "text"):
            if (start := text.find(spelled := word[key].strip(), end)) < 0:
                return ()  # the text was edited after its words were timed
            words.append((start, (word["start"] + word["end"]) / 2))
            end = start + len(spelled)
    return words
