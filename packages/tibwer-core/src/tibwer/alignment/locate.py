"""`locate`: from the rough place of each page to the boundaries that neighbours share."""

import re
from collections.abc import Iterable, Sequence
from itertools import pairwise
from statistics import median_high

import numpy as np
from numpy.typing import NDArray

from tibwer.alignment.kernels._sellers import distances_by_end
from tibwer.alignment.seeds import Ids, Place, find_places
from tibwer.model.arguments import as_texts
from tibwer.model.tokens import Span
from tibwer.text.markup import Markup, marks
from tibwer.text.segmenters import SYLLABLE_DELIMITERS, code_points

_MARGIN = 40  # code points around a page's outermost letters in which its edge is sought
_ILLEGIBLE = 0.1  # what an edit counts, against a line break, on a page too poor to align
_LETTERS = np.ones(0x3002, bool)  # the last one stands for all that follow the last space
_DELIMITERS = re.findall(rf"[\s{SYLLABLE_DELIMITERS}]", "".join(map(chr, range(len(_LETTERS)))))
_LETTERS[code_points(_DELIMITERS).ids] = False


def locate(pages: Iterable[str], volume: str, *, markup: Markup | None = None) -> list[Span | None]:
    """Where each page is in the text of its volume: `volume[start:end]`, or None if it is not.

    Give the pages in their order if it is known, since it tells repeated passages apart.
    Neighbouring pages share a boundary, so a line that one of them dropped is still in a stretch.
    With `markup`, pages are compared with the first reading, and no mark is cut in two.

    >>> locate(["བོད་ཡིག་སློབ་སྦྱོང་", "hello", "དཀའ་མོ་མི་འདུག"], "བོད་ཡིག་སློབ་སྦྱོང་ནི་དཀའ་མོ་མི་འདུག")
    [(0, 19), None, (19, 36)]
    """
    if not isinstance(volume, str):
        raise TypeError(f"volume must be one string, not {type(volume).__name__}; join its lines")
    text = _Volume(volume, markup)
    texts = [code_points([page]).ids for page in as_texts(pages, "pages")]
    texts = [page[_is_text(page)] for page in texts]
    letters = np.flatnonzero(_is_letter(text.ids))
    places = find_places([page[_is_letter(page)] for page in texts], text.ids[letters])
    found = {
        row: place._replace(start=int(letters[place.start]), end=int(letters[place.end - 1]) + 1)
        for row, place in enumerate(places)
        if place
    }
    spans = _settle(found, texts, text) if found else {}
    return [text.given(*spans[row]) if row in spans else None for row in range(len(texts))]


def _is_text(ids: Ids) -> NDArray[np.bool_]:
    found: NDArray[np.bool_] = (ids != ord("\n")) & (ids != ord("\r"))
    return found


def _is_letter(ids: Ids) -> NDArray[np.bool_]:
    return _LETTERS.take(ids, mode="clip")


class _Volume:
    """The text without its line breaks, and how well a page could end at each place in it."""

    def __init__(self, text: str, markup: Markup | None) -> None:
        parts, origins, done = [], [], 0
        for start, end, reading in [*(marks(text, markup) if markup else ()), (len(text), 0, "")]:
            parts += [text[done:start], reading]
            origins += [np.arange(done, start), np.full(len(reading), start)]
            done = end
        ids = code_points(parts).ids
        self.ids = ids[_is_text(ids)]
        self.positions = np.append(np.concatenate(origins)[_is_text(ids)], len(text))
        # Less than two edits, which is what moving the edge of a faultless page costs.
        self.fitness = np.zeros(len(self.positions), np.float32)
        self.fitness[1:-1] = 0.75 * (np.diff(_is_letter(self.ids).astype(np.int8)) > 0)
        self.fitness[np.diff(self.positions, prepend=-1) > 1] = 1.5
        self.fitness[[0, -1]] = 1.5

    def given(self, start: int, end: int) -> Span:
        return int(self.positions[start]), int(self.positions[end])

    def cut(self, before: Ids | None, after: Ids | None, low: int, high: int, trust: float) -> int:
        """The place near `low` to `high` with the fewest edits for the pages on its two sides."""
        low, high = max(0, low - _MARGIN), min(len(self.ids), high + _MARGIN)
        reach = high - low + 4 * _MARGIN
        costs = -self.fitness[low : high + 1]
        if before is not None:
            text = self.ids[max(0, low - 2 * reach) : high]
            costs = costs + trust * distances_by_end(before[-reach:], text)[-len(costs) :]
        if after is not None:
            text = self.ids[low : high + 2 * reach][::-1].copy()
            distances = distances_by_end(after[:reach][::-1].copy(), text)
            costs = costs + trust * distances[::-1][: len(costs)]
        return low + int(costs.argmin())


def _settle(places: dict[int, Place], pages: Sequence[Ids], volume: _Volume) -> dict[int, Span]:
    """Fix both edges of each page. Neighbours share one."""
    usual = median_high(place.end - place.start for place in places.values())
    rows, copies = _in_volume_order(places)
    starts, ends = {}, {}
    for row in rows:
        start, end, _, aligned = places[row]
        trust = 1 if aligned else _ILLEGIBLE
        starts[row] = volume.cut(None, pages[row], start, start, trust)
        ends[row] = volume.cut(pages[row], None, end, end, trust)
    # An e-text may open with a title that is on no page, so only a page that is short takes it.
    for row, edges, edge in ((rows[0], starts, 0), (rows[-1], ends, len(volume.ids))):
        gap, lacking = abs(edges[row] - edge), usual - (ends[row] - starts[row])
        if gap < min(usual / 2, 2 * lacking):
            edges[row] = edge
    for left, right in pairwise(rows):
        a, b = places[left], places[right]
        gap = b.start - a.end
        if -2 * gap > min(a.end - a.start, b.end - b.start):  # one is a detail of the other
            continue
        # A page is missing between them unless the gap is small, or is what they lack of two pages.
        if gap > usual / 2 and (gap > 0.9 * usual or b.end - a.start > 2.25 * usual):
            continue
        if gap > _MARGIN and a.aligned and b.aligned:  # one dropped a line: the shorter, presumably
            cut = starts[right] if a.end - starts[left] <= b.end - b.start else ends[left]
        else:
            trust = 1 if a.aligned and b.aligned else _ILLEGIBLE
            low, high = sorted((a.end, b.start))
            cut = volume.cut(pages[left], pages[right], low, high, trust)
        ends[left] = starts[right] = min(max(cut, starts[left]), ends[right])
    return {row: (starts[first], ends[first]) for row, first in copies.items()}


def _in_volume_order(places: dict[int, Place]) -> tuple[list[int], dict[int, int]]:
    """The pages without those that were scanned twice, and for every page the one it stands for."""
    rows: list[int] = []
    copies = {}
    for row in sorted(places, key=lambda row: places[row].start + places[row].end):
        a, b = places[rows[-1] if rows else row], places[row]
        shared = min(a.end, b.end) - max(a.start, b.start)
        if not rows or shared < 0.6 * max(a.end - a.start, b.end - b.start):
            rows.append(row)
        copies[row] = rows[-1]
    return rows, copies
