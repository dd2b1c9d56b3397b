"""Matching the lines of a page, to tell a line that was dropped or added from one that was misread.

The fewest edits scatter a dropped line over its neighbours. So the lines of one side are placed in
the other's text, where a whole line or a stretch between two can be passed over at a lower cost.
"""

import re
from bisect import bisect, bisect_left
from collections.abc import Iterable, Sequence
from functools import cache, partial
from itertools import accumulate, pairwise
from typing import Literal, NamedTuple, cast

from tibwer.alignment.kernels._sellers import place_lines
from tibwer.model.tokens import Span
from tibwer.text.markup import MARK_STARTS, Markup, reading_with_positions
from tibwer.text.segmenters import DELIMITER, LETTER, code_points

MOST_CELLS = 5_000_000
"""Lines times code points. A larger text is no page, and counts as one line."""

NEAR = 12  # code points by which a cut moves to reach a line break
_WHOLE = 0.7  # the share of a usual line from which a stretch counts as one
_SYLLABLE_START = re.compile(rf"(?<={DELIMITER})(?={LETTER})|(?<=\s)(?=\S)")

Kind = Literal["read", "dropped", "added"]


class Line(NamedTuple):
    """A line of a page, and its place in both texts. The lines of a page cover both whole."""

    kind: Kind
    reference: Span
    prediction: Span


class Page(NamedTuple):
    text: str
    breaks: Sequence[int]
    """Where each line but the last ends."""

    @classmethod
    def of(cls, text: str, breaks: Sequence[int] | None = None) -> "Page":
        """Make a page. Without `breaks`, the text must still have its line breaks."""
        found = [at.end() for at in re.finditer(r"\n+", text)] if breaks is None else breaks
        return cls(text, sorted({at for at in found if 0 < at < len(text.rstrip())}))

    @property
    def lines(self) -> list[Span]:
        return list(pairwise([0, *self.breaks, len(self.text)])) if self.text else []


def usual_length(lines: Iterable[Span]) -> int:
    """Measure the line that an average letter stands in, so that scraps count for little."""
    lengths = sorted(end - start for start, end in lines)
    sums = list(accumulate(lengths))
    return lengths[bisect_left(sums, sums[-1] / 2)] if lengths else 0


def match_lines(
    prediction: Page, reference: Page, markup: Markup | None = None, own_lines: bool = False
) -> list[Line]:
    r"""List a page's lines: the prediction's if `own_lines`, or else those of the finer side.

    >>> page = Page.of("ཀ་ཁ་ག་ང་ཅ་ཆ་ཇ་ཉ་\nཏ་ཐ་ད་ན་པ་ཕ་བ་མ་\nཙ་ཚ་ཛ་ཝ་ཞ་ཟ་འ་ཡ་")
    >>> [line.kind for line in match_lines(Page.of(page.text[:17] + page.text[34:]), page)]
    ['read', 'dropped', 'read']
    """
    if markup and any(mark in reference.text for mark in MARK_STARTS[markup]):
        text, positions = reading_with_positions(reference.text, markup)
        plain = Page.of(text, positions.searchsorted(reference.breaks).tolist())
        positions[0] = 0
        return [
            line._replace(reference=tuple(positions[list(line.reference)].tolist()))
            for line in match_lines(prediction, plain, None, own_lines)
        ]
    if own_lines or 0 < usual_length(prediction.lines) <= 1.25 * usual_length(reference.lines):
        return _match(prediction, reference)
    swapped: dict[Kind, Kind] = {"read": "read", "dropped": "added", "added": "dropped"}
    return [Line(swapped[kind], hyp, ref) for kind, ref, hyp in _match(reference, prediction)]


def _match(page: Page, other: Page) -> list[Line]:
    """Place the lines of `page`, which is taken for the prediction, in the text of `other`."""
    own, size = page.lines, len(other.text)
    if len(own) * size > MOST_CELLS or (len(own) == 1 and not other.breaks and size):
        return [Line("read", (0, size), (0, len(page.text)))]
    ids = code_points([page.text]).ids, code_points([other.text]).ids
    spans = place_lines(ids[0], [end for _, end in own], ids[1], False)
    # A line that matched less than a third of its length has no place.
    placed = [k for k, s in enumerate(spans) if s and 3 * (s[1] - s[0]) > own[k][1] - own[k][0]]
    usual = usual_length(filter(None, spans)) or usual_length(other.lines)
    cut_near = cache(partial(_cut_near, other))  # most lines start where the last one ends
    starts: list[Span] = []  # of each line, in `other` and in `page`
    for before, after in pairwise([-1, *placed, len(own)]):
        low = cast(Span, spans[before])[1] if before >= 0 else 0
        high = cast(Span, spans[after])[0] if after < len(own) else size
        low, high = cut_near(low), cut_near(high)
        unplaced = [start for start, _ in own[before + 1 : after]]
        at = own[after][0] if after < len(own) else len(page.text)
        unread = at - unplaced[0] if unplaced else 0
        if unplaced and 0.4 * (high - low) <= unread <= 2.5 * (high - low):  # badly misread
            shares = [(high - low) * (start - unplaced[0]) // unread for start in unplaced]
            cuts = [cut_near(low + share) for share in shares]
            starts += zip(cuts, unplaced, strict=True)
        else:
            dropped = _dropped_lines(other, low, high, usual)
            if not dropped:  # a few letters go to the line that they are on, or else to the earlier
                inner = other.breaks[bisect_left(other.breaks, low) : bisect(other.breaks, high)]
                low = high = 0 if before < 0 else inner[0] if inner and after < len(own) else high
            # What was added stands outermost, as a running title or a page's number does.
            if before >= 0 and after == len(own):
                starts += [(start, at - unread) for start in dropped]
                starts += [(high, start) for start in unplaced]
            else:
                starts += [(low, start) for start in unplaced]
                starts += [(start, at) for start in dropped]
        if after < len(own):
            starts.append((high, at))
    if not starts:
        return []
    refs = accumulate([0, *(start for start, _ in starts[1:]), size], max)
    hyps = [*(start for _, start in starts), len(page.text)]
    lines = []
    for ref, hyp in zip(pairwise(refs), pairwise(hyps), strict=True):
        said, meant = bool(page.text[slice(*hyp)].strip()), bool(other.text[slice(*ref)].strip())
        lines.append(Line("read" if said == meant else "added" if said else "dropped", ref, hyp))
    return lines


def _dropped_lines(page: Page, low: int, high: int, usual: int) -> list[int]:
    """Find where each line starts in a stretch that nothing was placed in.

    A few letters are no line.
    """
    first, last = bisect(page.breaks, low), bisect_left(page.breaks, high)
    edges = (0, len(page.text), *page.breaks[max(0, first - 1) : last + 1])
    is_whole = low in edges and high in edges
    if is_whole and max(1, min(NEAR, usual)) <= high - low <= 2 * usual * (last - first + 1):
        return [low, *page.breaks[first:last]]
    if not high - low >= _WHOLE * usual > 0:
        return []
    count = round((high - low) / usual)
    return [low, *(_cut_near(page, low + (high - low) * k // count) for k in range(1, count))]


def _cut_near(page: Page, at: int) -> int:
    """Return the nearest line break if one is close, or else the nearest start of a syllable."""
    k = bisect(page.breaks, at)
    edges = [0, *page.breaks[max(0, k - 1) : k + 1], len(page.text)]
    edge = min(edges, key=lambda edge: abs(edge - at))
    if abs(edge - at) <= min(NEAR, len(page.text) // (8 * len(page.breaks) + 8)):
        return edge
    near = _SYLLABLE_START.finditer(page.text, max(0, at - NEAR), at + NEAR)
    return min((found.start() for found in near), key=lambda start: abs(start - at), default=at)
