"""One system's transcript of one recording, which is cut anew for each metric."""

from bisect import bisect
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import accumulate, compress, pairwise
from typing import TypeAlias

import numpy as np

from tibwer.metrics.scorer import Scorer
from tibwer.metrics.splitting import find_cuts
from tibwer.model.errors import InputError
from tibwer.model.inputs._measure import all_plain
from tibwer.model.inputs.rows import Located
from tibwer.read.formats.timed import TimedWords
from tibwer.read.rows import Rows, is_ignored
from tibwer.read.whole import unbreak
from tibwer.text.builtin import syllable_segment

Time: TypeAlias = tuple[float, float]

_REACH = 0.5  # seconds. A cue that crosses an edge by less has hardly a word beyond it.


class Piece(str):
    """What was said during one reference cue. It remembers its source through any selection."""

    source: "Uncut"
    index_in_source: int


def recut(texts: Sequence[str], scorer: Scorer) -> Sequence[str]:
    """These predictions as they are cut for one metric. Those that were never cut stay."""
    if not isinstance(texts, list) or all_plain(texts):
        return texts
    cut = cache(lambda source: source.cut(scorer))
    return [cut(t.source)[t.index_in_source] if type(t) is Piece else t for t in texts]


@dataclass(eq=False)
class Uncut:
    cues: Sequence[str]
    times: Sequence[Time] | None
    references: Rows
    """In order, with the segments that are to be ignored."""
    by_time: bool
    _cuts: dict[Hashable, list[str]] = field(default_factory=dict)

    def pieces(self) -> list[Piece]:
        """One for each reference that is scored, cut by syllable."""
        try:
            texts = self.cut(Scorer("ser", markup=self.references.markup))
        except InputError:  # bad marks are for a scorer to refuse, since it may not read them
            texts = self.cut(Scorer("ser"))
        pieces = list(map(Piece, texts))
        for index, piece in enumerate(pieces):
            piece.source, piece.index_in_source = self, index
        return pieces

    def cut(self, scorer: Scorer) -> list[str]:
        # Only where a space is a unit does it matter that a break between cues is none.
        join = unbreak if scorer.segmenter.unit in ("cer", "stack") else _spaced
        key = join if self.by_time else replace(scorer.settings, reading=())
        if key not in self._cuts:
            pieces = map(join, self._by_time()) if self.by_time else self._by_text(scorer, join)
            self._cuts[key] = list(pieces)
        return self._cuts[key]

    def straddling(self) -> list[int]:
        """The cues that times would have to part, but whose words have none."""
        timed = list(zip(self.references.texts, self.references.times or (), strict=False))
        if self.by_time:
            edges = sorted(end for _, (_, end) in timed[:-1])
        else:
            edges = sorted(edge for text, time in timed if is_ignored(text) for edge in time)
        return [
            cue
            for cue, (start, end) in enumerate(self.times if edges and self.times else ())
            if end - start > 2 * _REACH
            and bisect(edges, start + _REACH) < bisect(edges, end - _REACH)
            and not isinstance(self.cues[cue], TimedWords)
            and len(syllable_segment(self.cues[cue])) > 1
        ]

    def _parts(self) -> tuple[list[str], list[float]]:
        """Each timed word or cue, the last of a cue with a line break, and their midpoints."""
        assert self.times is not None
        texts, midpoints = [], []
        for text, (start, end) in zip(self.cues, self.times, strict=True):
            if isinstance(text, TimedWords):
                cuts = [0, *(at for at, _ in text.words[1:]), None]
                texts += [f"{text}\n"[a:b] for a, b in pairwise(cuts)]
                midpoints += [midpoint for _, midpoint in text.words]
            else:
                texts.append(f"{text}\n")
                midpoints.append((start + end) / 2)
        return texts, midpoints

    def _by_time(self) -> list[str]:
        """As sclite: each cue in turn takes words until one has its midpoint past the cue's end.

        So words between two cues go to the later one, and the last cue takes what is left.
        """
        assert self.references.times is not None
        texts, midpoints = self._parts()
        # sclite keeps these in single precision, which decides a midpoint that is exactly an end.
        ends = np.array([end for _, end in self.references.times[:-1]], np.float32)
        taken = np.maximum.accumulate(midpoints).searchsorted(np.maximum.accumulate(ends))
        spans = zip(self.references.texts, pairwise([0, *taken.tolist(), None]), strict=True)
        return ["".join(texts[a:b]).strip() for text, (a, b) in spans if not is_ignored(text)]

    def _by_text(self, scorer: Scorer, join: Callable[[str], str]) -> list[str]:
        """A space at a cut belongs to no piece if it stands for a break, on either side."""
        lines = [line for line in self._heard().split("\n") if line]
        glues = _glues(lines, join)
        glued = list(map(str.__add__, lines, glues))
        text, breaks = "".join(glued), list(accumulate(map(len, glued)))
        rows = self.references
        rows = rows.take([row for row, cue in enumerate(rows.texts) if not is_ignored(cue)])
        references = Located(rows.texts, rows.name, rows.origins)
        cuts = find_cuts(text, breaks, references, scorer) if references else []
        spaces = {at - 1 for at in compress(breaks, glues)}
        for at in compress(cuts[1:], _glues(references, unbreak)):
            spaces.update([k for k in (at - 1, at) if text[k : k + 1] == " "][:1])
        return [text[a + (a in spaces) : b - (b - 1 in spaces)] for a, b in pairwise(cuts)]

    def _heard(self) -> str:
        """The cues as lines, without what was said during ignored segments."""
        timed = zip(self.references.texts, self.references.times or (), strict=False)
        if not (segments := [time for text, time in timed if is_ignored(text)]) or not self.times:
            return "\n".join(self.cues)
        texts, midpoints = self._parts()
        at, ignored = np.array(midpoints), np.zeros(len(texts), bool)
        for start, end in segments:
            ignored |= (start <= at) & (at < end)
        return "".join("\n" if out else text for text, out in zip(texts, ignored, strict=True))


def _glues(lines: Sequence[str], join: Callable[[str], str]) -> list[str]:
    """What stands for the break after each line."""
    between = cache(lambda last, first: join(f"{last}\n{first}")[1:-1])
    glues = [""] * len(lines)
    for row, following in pairwise(row for row, line in enumerate(lines) if line):
        glues[row] = between(lines[row][-1], lines[following][0])
    return glues


def _spaced(text: str) -> str:
    return text.replace("\n", " ")
