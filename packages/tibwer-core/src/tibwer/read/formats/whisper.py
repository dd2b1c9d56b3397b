"""Whisper's JSON: an object with a list of `segments`, which may have timed `words`."""

import json
import re
from typing import Any

from tibwer.model.errors import InputError
from tibwer.read.formats.timed import Cue, TimedWords, as_rows, checked_time
from tibwer.read.rows import Rows
from tibwer.read.text import File

_SEGMENTS = re.compile(r'"segments"\s*:\s*\[')
_SEVERAL_RECORDS = re.compile(r"\}\s*\n\s*\{")
# The whole transcript comes first, and may be longer than the head.
_OPEN_TEXT = re.compile(r'\s*\{[^{}]*?"text"\s*:\s*"(?:[^"\\]|\\.)*+\\?(",?[^{}]{0,20})?')


def looks_like(head: str) -> bool:
    is_object = head.lstrip().startswith("{") and not _SEVERAL_RECORDS.search(head)
    return is_object and bool(_SEGMENTS.search(head) or _OPEN_TEXT.fullmatch(head))


def read(file: File) -> Rows:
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
    return as_rows(file, [_cue(*each, file) for each in zip(segments, lines, strict=True)])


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


def _cue(segment: Any, line: int, file: File) -> Cue:
    if not _is_timed(segment, "text"):
        cause = 'has a segment that lacks its "text", or its "start" and "end" in seconds'
        raise InputError(f"{file.place(line)} {cause}; correct it")
    time = checked_time(segment["start"], segment["end"], file, line)
    return Cue(line, time, _text(segment), str(segment.get("speaker") or ""))


def _text(segment: dict[str, Any]) -> str:
    text, end = TimedWords(segment["text"].strip()), 0
    text.words = []
    for word in segment["words"] if isinstance(segment.get("words"), list) else ():
        # whisper-timestamped has the other key
        if _is_timed(word, key := "word") or _is_timed(word, key := "text"):
            if (start := text.find(spelled := word[key].strip(), end)) < 0:
                return str(text)  # the text was edited after its words were timed
            text.words.append((start, (word["start"] + word["end"]) / 2))
            end = start + len(spelled)
    return text if text.words else str(text)
