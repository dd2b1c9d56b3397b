"""Cutting a whole transcript where its references are cut: by its text, or by the clock."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache
from itertools import accumulate, compress, pairwise

import numpy as np
from numpy.typing import NDArray

from tibwer.model.arguments import Argument
from tibwer.model.settings import Settings
from tibwer.read.corpus import Corpus
from tibwer.read.recordings import Excerpt, Transcript, timed_parts
from tibwer.read.rows import Rows, is_ignored
from tibwer.scoring.scorer import Scorer
from tibwer.scoring.splitting import find_cuts
from tibwer.text.joining import unbreak
from tibwer.text.markup import WILDCARD_MARK
from tibwer.text.segmenters import TSEK


class Cutter:
    """Turns excerpts into texts. It cuts each transcript once for each metric."""

    def __init__(self) -> None:
        self._cuts: dict[tuple[Transcript, Settings], list[str]] = {}

    def corpus(self, corpus: Corpus, scorer: Scorer) -> Corpus:
        """Return the corpus with a text in the place of each excerpt."""
        cut = {side: self.texts(excerpts, scorer) for side, excerpts in corpus.excerpts.items()}
        systems = {name: cut.get(name, texts) for name, texts in corpus.systems.items()}
        # The spaces between two clips of a transcript are in neither.
        references = list(map(str.strip, cut[None])) if None in cut else corpus.references
        return replace(corpus, references=references, systems=systems)

    def texts(self, excerpts: Sequence[Excerpt | str], scorer: Scorer) -> list[str]:
        settings = replace(scorer.settings, reading=())

        @cache
        def cut(transcript: Transcript) -> list[str]:
            if (transcript, settings) not in self._cuts:
                self._cuts[transcript, settings] = _cut(transcript, scorer)
            return self._cuts[transcript, settings]

        return [
            each if isinstance(each, str) else cut(each.transcript)[each.cue] for each in excerpts
        ]


def _cut(transcript: Transcript, scorer: Scorer) -> list[str]:
    record = scorer._plan.record

    def join(text: str) -> str:
        # Only where a space is a unit does it matter that a break between cues is none.
        if transcript.said.fields and not record.sees_fields:
            return transcript.said.join(text)
        return unbreak(text) if record.scores_gaps else text.replace("\n", " ")

    if transcript.by_time:
        return list(map(join, _by_time(transcript)))
    return _by_text(transcript, scorer, join)


def _midpoints(said: Rows) -> tuple[list[str], NDArray[np.float64]]:
    """Return each timed word or cue, and its midpoint."""
    parts = list(timed_parts(said))
    return [text for _, text, _ in parts], np.array([(a + b) / 2 for _, _, (a, b) in parts])


def _by_time(transcript: Transcript) -> list[str]:
    """Cut as sclite does: each cue takes words until one has its midpoint past the cue's end.

    So words between two cues go to the later one, and the last cue takes what is left.
    """
    references = transcript.references
    texts, midpoints = _midpoints(transcript.said)
    # sclite keeps these in single precision, which decides a midpoint that is exactly an end.
    ends = np.array([end for _, end in (references.times or ())[:-1]], np.float32)
    taken = np.maximum.accumulate(midpoints).searchsorted(np.maximum.accumulate(ends))
    spans = zip(references.texts, pairwise([0, *taken.tolist(), None]), strict=True)
    return ["".join(texts[a:b]).strip() for text, (a, b) in spans if not is_ignored(text)]


def _by_text(transcript: Transcript, scorer: Scorer, join: Callable[[str], str]) -> list[str]:
    """Cut by aligning. A space or tsek at a cut is dropped if it only stands for a line break."""
    rows = transcript.references
    scored = [row for row, cue in enumerate(rows.texts) if not is_ignored(cue)]
    heard = "\n".join(transcript.said.texts)
    if len(scored) < len(rows) and transcript.has_sound_times:
        heard, rows = _outside_ignored(transcript), rows.take(scored)
        scored = list(range(len(rows)))
    # Without times, an ignored segment takes whatever the alignment leaves it.
    cues = [WILDCARD_MARK if is_ignored(cue) else cue for cue in rows.texts]
    if rows.fields and not scorer._plan.record.sees_fields:
        cues = list(map(rows.join, cues))
    lines = [join(line) for line in heard.split("\n") if line]
    glues = _glues(lines, join)
    glued = list(map(str.__add__, lines, glues))
    text, breaks = "".join(glued), list(accumulate(map(len, glued)))
    cuts = find_cuts(text, breaks, Argument("references", tuple(cues), place=rows.place), scorer)
    gaps = {at - 1 for at, glue in zip(breaks, glues, strict=True) if glue}
    spare = (" ", TSEK) if rows.fields else (" ",)
    for at in compress(cuts[1:], _glues(list(map(str, cues)), unbreak)):
        gaps.update([k for k in (at - 1, at) if text[k : k + 1] in spare][:1])
    pieces = [text[a + (a in gaps) : b - (b - 1 in gaps)] for a, b in pairwise(cuts)]
    return [pieces[row] for row in scored]


def _outside_ignored(transcript: Transcript) -> str:
    """Return the predicted cues as lines, without what was said during ignored segments."""
    references = transcript.references
    texts, at = _midpoints(transcript.said)
    ignored = np.zeros(len(texts), bool)
    for cue, (start, end) in zip(references.texts, references.times or (), strict=False):
        if is_ignored(cue):
            ignored |= (start <= at) & (at < end)
    return "".join("\n" if out else text for text, out in zip(texts, ignored, strict=True))


def _glues(lines: Sequence[str], join: Callable[[str], str]) -> list[str]:
    """Return the text that takes the place of the break after each line."""
    between = cache(lambda last, first: join(f"{last}\n{first}")[1:-1])
    glues = [""] * len(lines)
    for row, following in pairwise(row for row, line in enumerate(lines) if line):
        glues[row] = between(lines[row][-1], lines[following][0])
    return glues
