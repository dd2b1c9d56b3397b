"""Pairing whole recordings. Each prediction stays whole here, for an experiment to cut."""

import re
import reprlib
from bisect import bisect
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import PurePath
from typing import NamedTuple

from tibwer.model.errors import InputError, option
from tibwer.read.options import ReadOptions
from tibwer.read.pairing import composed
from tibwer.read.rows import Rows, Time, is_ignored
from tibwer.read.source import unpacked
from tibwer.read.texts import unbreak
from tibwer.text.segmenters import syllable_segment

_SIDE = re.compile(r"\.(gt|pred|ocr)$", re.IGNORECASE)
_SLACK = 0.05  # seconds of overlap that rounding explains
_REACH = 0.5  # seconds. A cue that crosses an edge by less has hardly a word beyond it.

Recordings = dict[str, list[int]]
"""The rows of each recording, in order."""


@dataclass(frozen=True, eq=False)
class Transcript:
    """All that one system said in one recording, and the reference cues to cut it at."""

    said: Rows
    references: Rows
    """In order, with the segments that are to be ignored."""
    by_time: bool

    def straddling(self) -> list[int]:
        """The cues that times would have to part, but whose words have none."""
        said = self.said
        timed = list(zip(self.references.texts, self.references.times or (), strict=False))
        if self.by_time:
            edges = sorted(end for _, (_, end) in timed[:-1])
        else:
            edges = sorted(edge for text, time in timed if is_ignored(text) for edge in time)
        return [
            cue
            for cue, (start, end) in enumerate(said.times if edges and said.times else ())
            if end - start > 2 * _REACH
            and bisect(edges, start + _REACH) < bisect(edges, end - _REACH)
            and not (said.words and said.words[cue])
            and len(syllable_segment(said.texts[cue])) > 1
        ]


class Excerpt(NamedTuple):
    """Stands for the part of a transcript that belongs to one of its scored reference cues."""

    transcript: Transcript
    cue: int


def pair_recordings(
    references: Rows, systems: list[Rows], options: ReadOptions
) -> tuple[Rows, list[Rows]]:
    """A row for each cue of the references, with what each system said during it."""
    if options.split == "time":
        for rows in (references, *systems):
            if rows.times is None:
                remedy = option("split", "text")
                raise InputError(f"{rows.name} has no times to split by; pass ", remedy)
    in_rows = references.times is None and references.kind == "rows"
    as_one = in_rows and not any(rows.ids for rows in systems)
    references = _in_lines(references)
    everything = _recordings(references, as_one)
    recordings = {
        name: [row for row in rows if not is_ignored(references.texts[row])]
        for name, rows in everything.items()
    }
    cues = references.take([row for rows in recordings.values() for row in rows])
    if not cues:
        raise InputError(f"{references.name} has nothing but ignored segments; add some to score")
    names = [name for name, rows in recordings.items() for _ in rows]
    ids = [f"{name}:{k}" for name, rows in recordings.items() for k in range(1, len(rows) + 1)]
    cues = replace(
        cues,
        ids=cues.ids if in_rows and cues.ids else ids,
        labels={"recording": names, **cues.labels},
        kind="rows",
    ).noting(*_overlaps(references, recordings))
    return cues, [_cut(_in_lines(rows), references, everything, options) for rows in systems]


def _in_lines(rows: Rows) -> Rows:
    """The lines of a transcript without times stand for its cues. No cue has a break within it."""
    if rows.kind != "pages":
        if not any(type(text) is str and "\n" in text for text in rows.texts):
            return rows
        return replace(rows, texts=[unbreak(t) if type(t) is str else t for t in rows.texts])
    pages = [text.split("\n") for text in rows.texts]
    lines = rows.take([row for row, page in enumerate(pages) for _ in page])
    return replace(lines, texts=[line for page in pages for line in page])


def _recordings(rows: Rows, as_one: bool = False) -> Recordings:
    found: Recordings = {}
    if as_one or not rows.ids:
        found[_SIDE.sub("", unpacked(PurePath(rows.name).name).stem)] = list(range(len(rows)))
    else:
        for row, id in enumerate(rows.ids):
            found.setdefault(id, []).append(row)
    if times := rows.times:
        for each in found.values():
            each.sort(key=lambda row: times[row][0])
    return {composed(name): each for name, each in found.items()}


def _cut(rows: Rows, references: Rows, wanted: Recordings, options: ReadOptions) -> Rows:
    """One system's text for each scored reference, or None where it lacks the recording."""
    found = _recordings(rows)
    if len(found) == len(wanted) == 1 and not (rows.ids and references.ids):
        found = dict(zip(wanted, found.values(), strict=True))  # two files need not share a name
    if loosen := rows.loose_id or references.loose_id:
        spellings = {loosen(name): name for name in wanted if name not in found}
        found = {n if n in wanted else spellings.pop(loosen(n), n): v for n, v in found.items()}
    caveats = _surplus(rows, references, found, wanted)
    texts: list[Excerpt | None] = []
    straddling: list[int] = []
    for name, cues in wanted.items():
        own = replace(references.take(cues), markup=options.markup or references.markup)
        scored = sum(not is_ignored(text) for text in own.texts)
        if (said := _said(rows, found.get(name, []))) is None:
            texts += [None] * scored
            continue
        if scored < len(own) and rows.times is None:
            caveats.append(
                f"{rows.name} has no times, so what it says in the ignored segments of "
                f"{references.name} is charged"
            )
        transcript = Transcript(rows.take(said), own, options.split == "time")
        texts += [Excerpt(transcript, cue) for cue in range(scored)]
        straddling += [said[cue] for cue in transcript.straddling()]
    caveats += _straddling(rows, straddling, options)
    return Rows(rows.name, texts, range(len(texts)), caveats=(*rows.caveats, *caveats))


def _said(rows: Rows, found: list[int]) -> list[int] | None:
    """None if there is no prediction, which is not the same as an empty one."""
    texts = rows.texts
    marks = {text for text in {texts[row] for row in found} if text is None or is_ignored(text)}
    if not found or (len(found) == 1 and None in marks):
        return None
    return [row for row in found if texts[row] not in marks] if marks else found


def _times(rows: Rows, chosen: Sequence[int]) -> list[Time] | None:
    return None if rows.times is None else [rows.times[row] for row in chosen]


def _surplus(rows: Rows, references: Rows, found: Recordings, wanted: Recordings) -> list[str]:
    if not (surplus := [name for name in found if name not in wanted]):
        return []
    first = f"{rows.place(found[surplus[0]][0])} begins the recording {surplus[0]!r}"
    if len(surplus) == len(found):
        raise InputError(
            f"{first}, but {references.name} has {reprlib.repr(list(wanted))[1:-1]}; "
            "give each recording the same name on both sides"
        )
    others = f", nor were {len(surplus) - 1} more" if surplus[1:] else ""
    return [f"{first}, which has no reference and was not scored{others}"]


def _straddling(rows: Rows, cues: list[int], options: ReadOptions) -> list[str]:
    if not cues:
        return []
    found = f"{len(cues)} predicted cue(s) without word times, first at {rows.place(cues[0])},"
    if options.split == "time":
        return [
            f"{found} span several reference cues but go whole to one, which adds errors; "
            f"give each word a time, or pass {option('split', 'text')}"
        ]
    return [
        f"{found} lie partly in an ignored segment but are dropped or kept whole, which adds "
        "errors; give each word a time, as CTM and Whisper's word timestamps do"
    ]


def _overlaps(references: Rows, recordings: Recordings) -> list[str]:
    late = []
    for rows in recordings.values():
        spoken = [row for row in rows if str(references.texts[row]).strip()]
        busy = 0.0
        for row, (start, end) in zip(spoken, _times(references, spoken) or (), strict=False):
            if start < busy - _SLACK:
                late.append(row)
            busy = max(busy, end)
    if not late:
        return []
    return [
        f"{len(late)} reference cue(s) overlap an earlier one, first at {references.place(late[0])}"
        "; overlapping speakers are scored one after the other, so words heard in another order "
        "count as errors (this is not cpWER)"
    ]
