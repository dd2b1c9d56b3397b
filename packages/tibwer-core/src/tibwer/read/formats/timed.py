"""Recordings with times: what their formats share, and those of Whisper and of ELAN."""

import math
import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any, NamedTuple
from xml.etree.ElementTree import Element

from tibwer.model.errors import InputError, option
from tibwer.model.escaping import is_mark
from tibwer.read.contents import is_tibetan
from tibwer.read.rows import SILENCE, Rows, Time, Words, offer, overlapping
from tibwer.read.source import JSON_LINES, File
from tibwer.text.joining import unbreak
from tibwer.text.segmenters import LETTER, TSEK

LATEST = 10_000_000
"""Seconds, or 115 days. No recording is longer."""


class Cue(NamedTuple):
    origin: int | str
    time: Time
    """With nan for what the file does not say."""
    text: str
    speaker: str = ""
    words: Words = ()


def seconds(clock: str) -> float:
    """Read a time such as 1:02:03,5. It is nan if it is no time."""
    *larger, last = clock.replace(",", ".").split(":")
    if len(larger) > 2:
        return math.nan
    try:
        total = float(last) + sum(float(part) * 60**k for k, part in enumerate(larger[::-1], 1))
    except ValueError:
        return math.nan
    return round(total, 6)


def checked_time(start: float, end: float, file: File, origin: int | str) -> Time:
    """Refuse a time that cannot be. A prediction that is cut by its text needs none."""
    if abs(start) > LATEST or abs(end) > LATEST:
        cause = f"has a time past the limit of {LATEST:,} seconds"
        raise InputError(f"{file.place(origin)} {cause}; correct it")
    if not 0 <= start <= end and file.needs_times:
        cause = f"runs from {start:g} s to {end:g} s, which cannot be; correct its times"
        if math.isnan(start + end):
            cause = "has broken times; write them as the other cues have them"
        by_text = () if file.is_reference else (", or pass ", option("split", "text"))
        raise InputError(f"{file.place(origin)} {cause}", *by_text)
    return start, end


def as_rows(file: File, cues: Sequence[Cue]) -> Rows:
    """Check the cues of one recording. A file without any is one in which nothing was heard."""
    cues = [cue for cue in cues if cue.text or file.is_reference]
    if _cuts_syllables(cues):
        cause = f"{file.name} has cues that begin within a syllable, and has lost its spaces"
        raise InputError(f"{cause}; save the transcript as JSON, or in longer segments")
    origins, times, texts, speakers, words = zip(*cues or [Cue(1, (0.0, 0.0), "")], strict=True)
    checked = [checked_time(a, b, file, at) for (a, b), at in zip(times, origins, strict=True)]
    labels = {"speaker": speakers} if any(speakers) else {}
    rows = Rows(
        file.name, texts, origins, None, checked, labels, words=words if any(words) else None
    )
    rows = replace(rows, by_clock=file.needs_times)
    return rows if cues else rows.noting(SILENCE.format(file.name))


def read_bracketed(file: File) -> Rows:
    """Read what Whisper and its ports print: `[00:00.000 --> 00:02.000] text`."""
    cues: list[Cue] = []
    for number, line in enumerate(file.lines(), 1):
        if found := re.match(r"\s*\[([\d:.,]+)s? *-+> *([\d:.,]+)s?\](.*)", line):
            text = re.sub(r"\x1b\[[\d;]*m", "", found[3]).strip()  # colours show its confidence
            cues.append(Cue(number, (seconds(found[1]), seconds(found[2])), text))
        elif is_tibetan([line]):  # any other line is the program's log
            cause = f"{file.place(number)} is not in a cue"
            raise InputError(f"{cause}; give it its times in brackets, or remove it")
    return as_rows(file, cues)


def read_whisper(file: File) -> Rows:
    """Read the JSON of Whisper, whisper.cpp, faster-whisper or the transformers pipeline."""
    # Lines that are longer than the head hold whole recordings, and must not pass for segments.
    is_lines = re.match(JSON_LINES, file.head)
    segments = document = file.json(may_be_lines=bool(is_lines), parse_int=float)
    if isinstance(document, dict):
        keys = ("segments", "chunks", "transcription")
        segments = next((document[key] for key in keys if key in document), None)
    if not isinstance(segments, list):
        raise InputError(f'{file.name} has no list of "segments", as Whisper writes; check it')
    cues = []
    for number, segment in enumerate(segments, 1):
        origin = f"{file.name}, segment {number}"
        if not isinstance(segment, dict) or not isinstance(segment.get("text"), str):
            raise InputError(f'{origin} lacks its "text"; correct it')
        text, speaker = segment["text"].strip(), str(segment.get("speaker") or "")
        cues.append(Cue(origin, _time_of(segment), text, speaker, _words(text, segment)))
    if _cuts_syllables(cues):
        cues = _in_syllables(cues, [segment["text"] for segment in segments])
    return as_rows(file, cues)


def _cuts_syllables(cues: Sequence[Cue]) -> bool:
    """Tell whether the cues are letters or tokens, many of which begin with a vowel or a tsek."""
    within = sum(is_mark(cue.text[0]) or cue.text[0] == TSEK for cue in cues if cue.text)
    return within > max(1, len(cues) / 5)


def _in_syllables(cues: list[Cue], written: list[str]) -> list[Cue]:
    """Join the pieces of each syllable. `written` has their texts with the spaces around them."""
    joined = cues[:1]
    for cue, (before, own) in zip(cues[1:], pairwise(written), strict=True):
        if re.fullmatch(rf"{LETTER}\S", before[-1:] + own[:1]):
            last = joined[-1]
            joined[-1] = Cue(last.origin, (last.time[0], cue.time[1]), last.text + cue.text)
        else:
            joined.append(cue)
    return joined


def _time_of(part: dict[str, Any]) -> Time:
    """Return the times of a segment or word. One that was still open at the end has no length."""
    edges, scale = [part.get("start"), part.get("end")], 1
    if isinstance(offsets := part.get("offsets"), dict):
        edges, scale = [offsets.get("from"), offsets.get("to")], 1000
    elif isinstance(stamp := part.get("timestamp"), list) and len(stamp) == 2:
        edges = stamp
    start, end = (edge / scale if isinstance(edge, float) else math.nan for edge in edges)
    return start, start if edges[1] is None else end


def _words(text: str, segment: dict[str, Any]) -> Words:
    words, done = [], 0
    for word in segment["words"] if isinstance(segment.get("words"), list) else ():
        # whisper-timestamped has the second key.
        spelled = word.get("word", word.get("text")) if isinstance(word, dict) else None
        if isinstance(spelled, str) and not math.isnan(sum(time := _time_of(word))):
            if (at := text.find(spelled.strip(), done)) < 0:
                return ()  # the text was edited after its words were timed
            words.append((at, time))
            done = at + len(spelled.strip())
    return words


def read_elan(file: File) -> Rows:
    """Read the tiers that transcribe the recording. Each is a speaker."""
    root = file.xml()
    slots = {
        slot.get("TIME_SLOT_ID"): seconds(slot.get("TIME_VALUE", "")) / 1000
        for slot in root.iter("TIME_SLOT")
    }
    notes = {note.get("ANNOTATION_ID", ""): note for note in root.findall("TIER/ANNOTATION/*")}

    def cue(note: Element, speaker: str) -> Cue:
        origin = f"{file.name}, annotation {note.get('ANNOTATION_ID')}"
        text = unbreak(note.findtext("ANNOTATION_VALUE", "").strip())
        for _ in range(10):  # an annotation of a dependent tier has the times of its parent
            note = notes.get(note.get("ANNOTATION_REF", "no parent"), note)
        start, end = (slots.get(note.get(f"TIME_SLOT_REF{k}"), math.nan) for k in (1, 2))
        return Cue(origin, (start, end), text, speaker)

    tiers, parents = {}, {}
    for tier in root.iter("TIER"):
        name = tier.get("TIER_ID", "").casefold()
        speaker = tier.get("PARTICIPANT") or tier.get("TIER_ID", "")
        tiers[name] = [cue(note, speaker) for note in tier.findall("ANNOTATION/*")]
        parents[name] = tier.get("PARENT_REF", "").casefold()
    # The others are translations and notes, or cut a transcription into its words.
    filled = [name for name, cues in tiers.items() if any(cue.text for cue in cues)]
    spoken = [name for name in filled if is_tibetan([cue.text for cue in tiers[name]])] or filled
    named = [name for name in tiers if name in file.options.regions]
    chosen = named or [name for name in spoken if parents[name] not in spoken]
    cues = sorted((cue for name in chosen for cue in tiers[name]), key=lambda cue: cue.time[0])
    doubled = 3 * len(overlapping([cue.time for cue in cues])) > len(cues)
    if doubled and len(chosen) > 1 and not named:
        cause = f"{file.name} has several tiers for the same speech"
        raise InputError(cause, *offer("regions", chosen))
    return replace(as_rows(file, cues), region_types=frozenset(tiers))
