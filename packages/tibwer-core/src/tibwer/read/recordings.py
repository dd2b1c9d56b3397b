"""Pairing whole recordings. Each prediction stays whole here, for an experiment to cut."""

import re
import reprlib
from bisect import bisect
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, pairwise
from typing import NamedTuple, cast

from tibwer.model.errors import InputError, option
from tibwer.model.lines import pick
from tibwer.read.options import ReadOptions
from tibwer.read.pairing import composed, match_ids, pair_rows
from tibwer.read.rows import Rows, Time, is_ignored, overlapping, paged
from tibwer.read.source import stem
from tibwer.text.joining import join_lines, unbreak
from tibwer.text.markup import WILDCARD_MARK, plain_reading
from tibwer.text.segmenters import syllable_segment

_SIDE = re.compile(r"\.(gt|pred|ocr)$", re.IGNORECASE)
_SLACK = 0.05  # seconds of overlap that rounding explains
_REACH = 0.5  # seconds. A cue that crosses an edge by less has hardly a word beyond it.
_UNSURE = 0.02  # the share of a transcript that may lie in such cues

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
        """Return the predicted cues that the clock would have to cut within a timed word or cue."""
        said = self.said
        timed = list(zip(self.references.texts, self.references.times or (), strict=False))
        if self.by_time:
            edges = sorted(end for _, (_, end) in timed[:-1])
        else:
            edges = sorted(edge for text, time in timed if is_ignored(text) for edge in time)
        return [
            cue
            for cue, text, (start, end) in (timed_parts(said) if edges and not said.fields else ())
            if bisect(edges, start + _REACH) < bisect(edges, end - _REACH)
            and len(syllable_segment(text)) > 1
        ]

    @property
    def has_sound_times(self) -> bool:
        """Whether the clock can tell which reference cue each predicted word was said in."""
        times = self.said.times
        if not times or not all(0 <= start <= end for start, end in times) or _starts_again(times):
            return False
        unsure = sum(len(self.said.texts[cue]) for cue in set(self.straddling()))
        return unsure <= _UNSURE * sum(map(len, self.said.texts))


def timed_parts(said: Rows) -> Iterator[tuple[int, str, Time]]:
    """Yield each timed word or cue, with the index of its cue.

    The last of a cue ends in a line break.
    """
    for cue, (text, time) in enumerate(zip(said.texts, said.times or (), strict=True)):
        if words := said.words and said.words[cue]:
            cuts = pairwise([0, *(at for at, _ in words[1:]), None])
            yield from (
                (cue, f"{text}\n"[a:b], word[1]) for (a, b), word in zip(cuts, words, strict=True)
            )
        else:
            yield cue, f"{text}\n", time


class Excerpt(NamedTuple):
    """Stands for the part of a transcript that belongs to one of its scored reference cues."""

    transcript: Transcript
    cue: int


def pair_recordings(
    references: Rows, systems: list[Rows], options: ReadOptions
) -> tuple[Rows, list[Rows]]:
    """Return a row for each cue of the references, with what each system said during it.

    Under `split="reference"` the two change places: the first system's cues cut the references.
    """
    references, *systems = name_channels([references, *systems])
    if options.split != "reference":
        return _pair_cues(references, systems, options)
    if all(rows.kind == "pages" and not rows.times for rows in (references, *systems)):
        from tibwer.read.volumes import cut_into_lines

        return cut_into_lines(*pair_rows(references, systems))
    plain = [text and plain_reading(str(text), references.markup) for text in references.texts]
    whole = replace(references, texts=plain, markup=None)
    if references.times is None and references.kind == "rows" and len(systems[0].ids or ()) == 0:
        whole = replace(whole, ids=None)
    cues, (cut, *others) = _pair_cues(
        replace(systems[0], markup=None), [whole, *systems[1:]], options
    )
    truth = replace(cues, texts=cut.texts, caveats=cut.caveats, fields=False, is_uncut=True)
    return truth, [replace(cues, caveats=systems[0].caveats), *others]


def _pair_cues(
    references: Rows, systems: list[Rows], options: ReadOptions
) -> tuple[Rows, list[Rows]]:
    if options.split == "time":
        for rows in (references, *systems):
            if rows.times is None:
                remedy = option("split", "text")
                raise InputError(f"{rows.name} has no times to split by; pass ", remedy)
    in_rows = references.times is None and references.kind == "rows"
    as_one = in_rows and not any(rows.ids for rows in systems)
    references = _in_lines(references)
    everything = recordings_of(references, as_one)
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
        noun="cue" if references.times else "sentence" if in_rows else "line",
    ).noting(*_overlaps(references, recordings))
    return cues, [_cut(_in_lines(rows), references, everything, options) for rows in systems]


def pair_wholes(
    references: Rows, systems: list[Rows], options: ReadOptions
) -> tuple[Rows, list[Rows]]:
    """Return a row for each recording or page, or for a plain file as one text."""
    sides = name_channels([references, *systems])
    sides = [_by_recording(rows) if rows.times is not None else paged(rows) for rows in sides]
    # Opposite one text without a name, the pages of a file are one text too.
    if any(len(rows) == 1 and not rows.ids for rows in sides):
        sides = [
            replace(rows, texts=[join_lines(rows.texts)], origins=[rows.name], ids=None)
            if rows.kind == "pages" and not rows.labels
            else rows
            for rows in sides
        ]
    truth = sides[0]
    nouns = [rows.noun for rows in sides if rows.noun]
    noun = nouns[0] if nouns else "page" if truth.kind == "pages" else None
    return pair_rows(replace(truth, noun=noun), sides[1:])


def _by_recording(rows: Rows) -> Rows:
    cues = recordings_of(rows)
    spoken = [WILDCARD_MARK if is_ignored(text) else text for text in rows.texts]
    if WILDCARD_MARK in spoken and rows.markup != "sclite":
        cause = (
            f"{rows.name} has ignored segments, which only sclite's markup can leave out of a whole"
        )
        raise InputError(f"{cause}; omit ", option("whole", True))
    join = " ".join if rows.fields else join_lines
    texts = [join([text for row in found if (text := spoken[row])]) for found in cues.values()]
    firsts = rows.take([found[0] for found in cues.values()])
    # A recording may have several speakers, so a cue's own labels do not carry over.
    labels = {name: values for name, values in firsts.labels.items() if name == "folder"}
    labels["recording"] = firsts.ids or [rows.name]
    return replace(firsts, texts=texts, times=None, kind="pages", labels=labels, noun="recording")


def _in_lines(rows: Rows) -> Rows:
    """Make the lines of a transcript without times its cues. No cue has a break within it."""
    if rows.kind != "pages":
        if not any(type(text) is str and "\n" in text for text in rows.texts):
            return rows
        return replace(rows, texts=[unbreak(t) if type(t) is str else t for t in rows.texts])
    pages = [(text or "").split("\n") for text in rows.texts]
    lines = rows.take([row for row, page in enumerate(pages) for _ in page])
    return replace(lines, texts=[line for page in pages for line in page])


def name_channels(sides: list[Rows]) -> list[Rows]:
    """Make each channel a recording of its own, as `call/A`, where the references have several."""

    def channel_of(name: str) -> str:
        return {"1": "A", "2": "B"}.get(name, name.upper())  # tools name them either way

    heard = [set(zip(rows.ids or (), rows.channels or (), strict=False)) for rows in sides]
    known: dict[str, dict[str, str]] = defaultdict(dict)
    for id, channel in sorted(heard[0] or set().union(*heard)):
        known[id.casefold()][channel_of(channel)] = channel
    named = []
    for rows, pairs in zip(sides, heard, strict=True):
        names = {}
        for id, channel in sorted(pairs):
            own = known.get(id.casefold(), {channel_of(channel): channel})
            if channel_of(channel) not in own:
                cause = (
                    f"{rows.name} has the channel {channel} of {id!r}, which {sides[0].name} lacks"
                )
                raise InputError(f"{cause}; name it {' or '.join(own.values())}, or remove it")
            names[id, channel] = f"{id}/{own[channel_of(channel)]}" if len(own) > 1 else id
        ids = list(map(names.__getitem__, zip(rows.ids or (), rows.channels or (), strict=False)))
        named.append(replace(rows, ids=ids) if ids else rows)
    return named


def _starts_again(times: Sequence[Time]) -> bool:
    """Tell whether the clock was reset, so that sorting the cues would make them overlap."""
    if (starts := [start for start, _ in times]) == sorted(starts):
        return False
    early = sum(
        start < latest for start, latest in zip(starts, accumulate(starts, max), strict=True)
    )
    return 2 * len(overlapping(sorted(times))) > early


def recordings_of(rows: Rows, as_one: bool = False) -> Recordings:
    """Return the rows of each recording, in the file's order unless their times can be trusted."""
    found: Recordings = {}
    if as_one or not rows.ids:
        found[_SIDE.sub("", stem(rows.name))] = list(range(len(rows)))
    else:
        for row, id in enumerate(rows.ids):
            found.setdefault(id, []).append(row)
    for each in found.values() if (times := rows.times) and rows.by_clock else ():
        if not _starts_again(pick(times or (), each)):
            each.sort(key=lambda row: cast(Sequence[Time], times)[row][0])
    return {composed(name): each for name, each in found.items()}


def _cut(rows: Rows, references: Rows, wanted: Recordings, options: ReadOptions) -> Rows:
    """Return one system's text for each scored reference, or None where it lacks the recording."""
    found = recordings_of(rows) if rows else {}
    if len(found) == len(wanted) == 1 and not (rows.ids and references.ids):
        found = dict(zip(wanted, found.values(), strict=True))  # two files need not share a name
    renamed = {old: new for new, old in match_ids(wanted, found, rows, references).items()}
    found = {renamed.get(name, name): each for name, each in found.items()}
    caveats = _surplus(rows, references, found, wanted, options.split == "reference")
    texts: list[Excerpt | None] = []
    for name, cues in wanted.items():
        own = references.take(cues)
        scored = sum(not is_ignored(text) for text in own.texts)
        if (said := _said(rows, found.get(name, []))) is None:
            texts += [None] * scored
            continue
        transcript = Transcript(rows.take(said), own, options.split == "time")
        _check_times(transcript, scored < len(own))
        texts += [Excerpt(transcript, cue) for cue in range(scored)]
    return Rows(
        rows.name,
        texts,
        range(len(texts)),
        caveats=(*rows.caveats, *caveats),
        notes=rows.notes,
        is_uncut=True,
    )


def _check_times(transcript: Transcript, has_ignored: bool) -> None:
    """Refuse a cut that needs the clock, if the clock cannot make it."""
    said, references = transcript.said, transcript.references
    if transcript.by_time and said and not transcript.has_sound_times:
        cause = f"the times of {said.name} start again"
        if cues := transcript.straddling():
            cause = (
                f"{said.place(cues[0])} spans several reference cues, and the clock cannot part it"
            )
        raise InputError(f"{cause}; pass ", option("split", "text"))
    if has_ignored and references.markup != "sclite" and said and not transcript.has_sound_times:
        cause = f"the times of {said.name} cannot tell what it says in the ignored segments"
        raise InputError(f"{cause} of {references.name}; pass ", option("markup", "sclite"))


def _said(rows: Rows, found: list[int]) -> list[int] | None:
    """Return the rows that hold speech, or None for no prediction, which is not an empty one."""
    texts = rows.texts
    marks = {text for text in {texts[row] for row in found} if text is None or is_ignored(text)}
    if not found or (len(found) == 1 and None in marks):
        return None
    return [row for row in found if texts[row] not in marks] if marks else found


def _surplus(
    rows: Rows, references: Rows, found: Recordings, wanted: Recordings, swapped: bool
) -> list[str]:
    if not (surplus := [name for name in found if name not in wanted]):
        return []
    first = f"{rows.place(found[surplus[0]][0])} begins the recording {surplus[0]!r}"
    if len(surplus) == len(found):
        raise InputError(
            f"{first}, but {references.name} has {reprlib.repr(list(wanted))[1:-1]}; "
            "give each recording the same name on both sides"
        )
    if swapped:
        return [f"{first}, which has no prediction and so was not cut"]
    others = f", nor were {len(surplus) - 1} more" if surplus[1:] else ""
    return [f"{first}, which has no reference and was not scored{others}"]


def _overlaps(references: Rows, recordings: Recordings) -> list[str]:
    late = []
    for rows in recordings.values():
        spoken = [row for row in rows if str(references.texts[row]).strip()]
        times = pick(references.times, spoken) if references.times else ()
        late += [] if _starts_again(times) else [spoken[cue] for cue in overlapping(times, _SLACK)]
    if not late:
        return []
    return [
        f"{len(late)} reference cue(s) overlap an earlier one, first at {references.place(late[0])}"
        "; overlapping speakers are scored one after the other, so words heard in another order "
        "count as errors (this is not cpWER)"
    ]
