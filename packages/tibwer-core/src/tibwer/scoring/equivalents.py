"""`equivalents`: where a reference has one spelling of a class, the others become branches."""

import re
from collections.abc import Callable, Iterator
from itertools import chain
from typing import NamedTuple

import numpy as np

from tibwer.scoring.plan import Plan
from tibwer.scoring.spans import tokenize
from tibwer.text.alternatives import PARTICLE_CLASSES
from tibwer.text.markup import NO_TEXT, Branch, Choice, readings
from tibwer.text.segmenters import LETTER

_SIGNS = re.compile(rf"(\([^()]*\)|<\*>|{NO_TEXT})")
_GAP = " ་༌"
_MOST_OVERLAPPING = 6


class _Match(NamedTuple):
    start: int
    end: int
    others: tuple[str, ...]


def add_equivalents(plan: Plan, trees: list[Branch]) -> list[Branch]:
    """Give the trees, which have been regrouped, a choice wherever they have such a spelling."""

    def rewrite(branch: Branch, expand: Callable[[str], Branch]) -> "Iterator[str | Choice]":
        for item in branch:
            if not isinstance(item, str):
                yield tuple([list(rewrite(option, expand)) for option in item])
                continue
            for k, text in enumerate(_SIGNS.split(item) if plan.has_signs else [item]):
                if k % 2 == 0:
                    yield from expand(text)
                elif text.startswith("(") and (inner := readings(expand(text[1:-1]), 64)):
                    yield tuple([f"({reading})"] for reading in inner)
                else:
                    yield text

    def note(text: str) -> Branch:
        texts[text] = None
        return []

    texts: dict[str, None] = {}
    for tree in trees:
        list(rewrite(tree, note))
    matches = dict(zip(texts, _find(list(texts), plan), strict=True))
    expanded = {text: _expand(text, found) for text, found in matches.items()}
    return [list(rewrite(tree, expanded.__getitem__)) for tree in trees]


def _find(texts: list[str], plan: Plan) -> list[list[_Match]]:
    """The places in each text where a spelling fills whole units."""
    gap = "" if plan.record.scores_gaps else _GAP  # a word may come with its tsek, which must stay
    classes = plan.options.equivalents or ()
    tokens = tokenize([*texts, *chain(*classes)], plan.segmenter, plan.normalize_reference)
    rows = iter(range(len(texts), len(tokens)))
    others: dict[tuple[int, ...], list[str]] = {}
    for each in classes:
        members = {
            tuple(tokens.ids[tokens.of(row)].tolist()): spelling.strip(gap)
            for spelling, row in zip(each, rows, strict=False)
            if tokens[row] and all(tokens[row])  # botok gives "" for whatever is not Tibetan
        }
        for key in members:
            others.setdefault(key, []).extend(text for k, text in members.items() if k != key)
    found: list[list[_Match]] = [[] for _ in texts]
    ids, sizes = tokens.ids[: tokens.offsets[len(texts)]], sorted({len(key) for key in others})
    starts = np.flatnonzero(np.isin(ids, [key[0] for key in others]))
    for start, row in zip(
        starts.tolist(), tokens.offsets.searchsorted(starts, "right"), strict=True
    ):
        for end in (start + size for size in sizes if start + size <= tokens.offsets[row]):
            if spelled := others.get(tuple(ids[start:end].tolist())):
                first, last = int(tokens.spans[start, 0]), int(tokens.spans[end - 1, 1])
                last = first + len(texts[row - 1][first:last].rstrip(gap))
                # Letters are units under CER, but a particle is never part of a syllable.
                beside = texts[row - 1][max(0, first - 1) : first] + texts[row - 1][last : last + 1]
                if classes != PARTICLE_CLASSES or not re.search(LETTER, beside):
                    found[row - 1].append(_Match(first, last, tuple(spelled)))
    return found


def _expand(text: str, matches: list[_Match]) -> Branch:
    groups: list[list[_Match]] = []
    for match in matches:
        if not groups or match.start >= max(other.end for other in groups[-1]):
            groups.append([match])
        elif len(groups[-1]) < _MOST_OVERLAPPING:
            groups[-1].append(match)
    branch: Branch = []
    position = 0
    for group in groups:
        start, end = group[0].start, max(match.end for match in group)
        branch += text[position:start], tuple([way] for way in _ways(text, start, end, group))
        position = end
    return [*branch, text[position:]]


def _ways(text: str, start: int, end: int, matches: list[_Match]) -> list[str]:
    """Each way to respell a stretch in which matches overlap. The stretch itself comes first."""
    ways = [text[start:end]]
    for k, match in enumerate(matches):
        later = [other for other in matches[k + 1 :] if other.start >= match.end]
        rests = _ways(text, match.end, end, later)
        ways += [text[start : match.start] + one + rest for one in match.others for rest in rests]
    return ways
