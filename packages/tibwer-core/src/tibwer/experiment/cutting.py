"""Cutting a whole transcript where its references are cut: by its text, or by the clock."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace
from functools import cache
from itertools import accumulate, compress, pairwise

import numpy as np

from tibwer.model.arguments import Argument
from tibwer.read.recordings import Excerpt, Transcript
from tibwer.read.rows import Rows, is_ignored
from tibwer.read.texts import unbreak
from tibwer.scoring.scorer import Scorer
from tibwer.scoring.splitting import find_cuts


class Cutter:
    """Turns excerpts into texts. It cuts each transcript once for each metric."""

    def __init__(self) -> None:
        self._cuts: dict[tuple[Transcript, Hashable], list[str]] = {}

    def texts(self, excerpts: Sequence[Excerpt | str], scorer: Scorer) -> list[str]:
        # Only where a space is a unit does it matter that a break between cues is none.
        join = unbreak if scorer._plan.record.scores_gaps else _spaced
        settings = replace(scorer.settings, reading=())

        @cache
        def cut(transcript: Transcript) -> list[str]:
            key = transcript, join if transcript.by_time else settings
            if key not in self._cuts:
                by_time = transcript.by_time
                pieces = (
                    map(join, _by_time(transcript))
                    if by_time
                    else _by_text(transcript, scorer, join)
                )
                self._cuts[key] = list(pieces)
            return self._cuts[key]

        return [
            each if isinstance(each, str) else cut(each.transcript)[each.cue] for each in excerpts
        ]


def _timed_parts(said: Rows) -> tuple[list[str], list[float]]:
    """Each timed word or cue, and its midpoint. The last of a cue ends in a line break."""
    texts, midpoints = [], []
    for cue, (text, (start, end)) in enumerate(zip(said.texts, said.times or (), strict=True)):
        if words := said.words and said.words[cue]:
            cuts = [0, *(at for at, _ in words[1:]), None]
            texts += [f"{text}\n"[a:b] for a, b in pairwise(cuts)]
            midpoints += [midpoint for _, midpoint in words]
        else:
            texts.append(f"{text}\n")
            midpoints.append((start + end) / 2)
    return texts, midpoints


def _by_time(transcript: Transcript) -> list[str]:
    """Cut as sclite does: each cue takes words until one has its midpoint past the cue's end.

    So words between two cues go to the later one, and the last cue takes what is left.
    """
    references = transcript.references
    texts, midpoints = _timed_parts(transcript.said)
    # sclite keeps these in single precision, which decides a midpoint that is exactly an end.
    ends = np.array([end for _, end in (references.times or ())[:-1]], np.float32)
    taken = np.maximum.accumulate(midpoints).searchsorted(np.maximum.accumulate(ends))
    spans = zip(references.texts, pairwise([0, *taken.tolist(), None]), strict=True)
    return ["".join(texts[a:b]).strip() for text, (a, b) in spans if not is_ignored(text)]


def _by_text(transcript: Transcript, scorer: Scorer, join: Callable[[str], str]) -> list[str]:
    """Cut by aligning. A space at a cut is in no piece if it stands for a break, on either side."""
    lines = [line for line in _heard(transcript).split("\n") if line]
    glues = _glues(lines, join)
    glued = list(map(str.__add__, lines, glues))
    text, breaks = "".join(glued), list(accumulate(map(len, glued)))
    rows = transcript.references
    rows = rows.take([row for row, cue in enumerate(rows.texts) if not is_ignored(cue)])
    references = Argument("references", tuple(rows.texts), place=rows.place)
    cuts = find_cuts(text, breaks, references, scorer) if rows else []
    spaces = {at - 1 for at in compress(breaks, glues)}
    for at in compress(cuts[1:], _glues(list(map(str, rows.texts)), unbreak)):
        spaces.update([k for k in (at - 1, at) if text[k : k + 1] == " "][:1])
    return [text[a + (a in spaces) : b - (b - 1 in spaces)] for a, b in pairwise(cuts)]


def _heard(transcript: Transcript) -> str:
    """The predicted cues as lines, without what was said during ignored segments."""
    said, references = transcript.said, transcript.references
    timed = zip(references.texts, references.times or (), strict=False)
    if not (segments := [time for text, time in timed if is_ignored(text)]) or not said.times:
        return "\n".join(said.texts)
    texts, midpoints = _timed_parts(said)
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
