"""`locate`: from the rough place of each page to the stretch of the e-text that it held.

What a page matches leaves out whatever it dropped at its head or foot. That text is found from the
e-text's page marks if the pages follow them, and otherwise by `spacing.py`.
"""

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from itertools import accumulate, chain, islice, pairwise
from typing import NamedTuple

import numpy as np

from tibwer.alignment.aligner import make_aligner, trace_long
from tibwer.alignment.kernels._sellers import distances_by_end, place_lines
from tibwer.alignment.lines import MOST_CELLS, NEAR, usual_length
from tibwer.alignment.oracle import DELETION, INSERTION
from tibwer.alignment.seeds import Ids, Place, find_places, is_letter, is_looping
from tibwer.alignment.spacing import (
    Core,
    Spacing,
    in_volume_order,
    is_in_order,
    page_numbers,
    rises,
)
from tibwer.model.arguments import as_texts
from tibwer.model.tokens import Span
from tibwer.text.markup import Markup, derge_pages, reading_with_positions
from tibwer.text.segmenters import code_points

LONGEST_PAGE = 20_000
"""Code points. A longer text is located in pieces, and is given one stretch."""

_PIECE = 1500
_MARGIN = 40  # code points around a page's outermost letters in which its edge is sought


class Located(NamedTuple):
    span: Span
    found: bool
    """Whether the page's own text was found there. If not, its neighbours show that it held it."""


def locate(pages: Iterable[str], volume: str, *, markup: Markup | None = None) -> list[Span | None]:
    """Find where each page is in the text of its volume: `volume[start:end]`, or None if it is not.

    Give the pages in their order if it is known, since it tells repeated passages apart.
    A stretch includes the lines that its page dropped, and a page that cannot be read gets what
    its neighbours leave. With `markup`, the page marks are used, and no mark is cut in two.

    >>> locate(["བོད་ཡིག་སློབ་སྦྱོང་", "དཀའ་མོ་མི་འདུག", "hello"], "བོད་ཡིག་སློབ་སྦྱོང་ནི་དཀའ་མོ་མི་འདུག")
    [(0, 19), (19, 36), None]
    """
    if not isinstance(volume, str):
        raise TypeError(f"volume must be one string, not {type(volume).__name__}; join its lines")
    texts = as_texts(pages, "pages")
    starts = [start for start, _ in derge_pages(volume)] if markup == "derge" else []
    located = Volume(volume, markup, starts).place(texts, [None] * len(texts))
    return [each and each.span for each in located]


class Volume:
    """An e-text without its marks and line breaks, indexed for finding pages.

    `page_starts` are where the e-text itself begins a page, if it says so.
    """

    def __init__(self, text: str, markup: Markup | None, page_starts: Sequence[int]) -> None:
        plain, positions = reading_with_positions(text, markup)
        ids = code_points([plain]).ids
        kept = np.flatnonzero((ids != ord("\n")) & (ids != ord("\r")))
        self.ids, self._positions = ids[kept], np.append(positions[kept], len(text))
        self._page_starts = [*page_starts, len(text)]
        self._edges = self._positions.searchsorted(self._page_starts)
        self._letters = np.flatnonzero(is_letter(self.ids))
        # A bonus, in edits, for ending a page at a line break or a syllable. It stays below two,
        # which is what moving the edge of a faultless page by one letter costs.
        self._fitness = np.zeros(len(self._positions), np.float32)
        self._fitness[1:-1] = 0.75 * (np.diff(is_letter(self.ids).astype(np.int8)) > 0)
        self._fitness[kept.searchsorted(np.flatnonzero(ids == ord("\n")))] = 1.5
        self._fitness[[0, -1]] = 1.5

    def place(
        self, pages: Sequence[str], numbers: Sequence[int | None], may_turn: bool = True
    ) -> list[Located | None]:
        """Find each page. `numbers` are those in the pages' names, where they have any."""
        if any(len(page) > LONGEST_PAGE and not is_looping(page) for page in pages):
            return self._place_in_pieces(pages)
        ids = [code_points([page]).ids for page in pages]
        rough = find_places([each[is_letter(each)] for each in ids], self.ids[self._letters])
        starts = [place.start for place in rough if place]
        if may_turn and len(starts) > 2 and rises(starts[::-1]):  # scanned from back to front
            return self.place(pages[::-1], [None] * len(pages), may_turn=False)[::-1]
        cores = {row: self._core(pages[row], place) for row, place in enumerate(rough) if place}
        if not cores:
            return [None] * len(pages)
        order, copies = in_volume_order(cores)
        numbers = page_numbers(numbers, cores, order)
        spans = self._by_page_marks(cores, order, numbers)
        if spans is None and is_in_order(order):
            legible = [row for row, place in enumerate(rough) if place and place.sure]
            sure = {row for row in legible if len(cores[row].ids) > 0.8 * len(pages[row])}
            cores = self._realigned(pages, cores, sure, numbers)
            order, copies = in_volume_order(cores)
        if spans is None:
            settled = Spacing(self, cores, order, numbers, pages).settle()
            spans = {row: self._given(span) for row, span in settled.items()}
        spans = {row: spans[first] for row, first in copies.items() if first in spans} | spans
        return [
            Located(spans[k], bool(rough[k])) if k in spans else None for k in range(len(pages))
        ]

    def cut(self, before: Ids, after: Ids, low: int, high: int) -> int:
        """Find the cut near `low` to `high` that gives the two pages the fewest edits."""
        low, high = max(0, low - _MARGIN), min(len(self.ids), high + _MARGIN)
        reach = high - low + 2 * _MARGIN
        ending = distances_by_end(before[-reach:], self.ids[max(0, low - 2 * reach) : high])
        backwards = self.ids[low : high + 2 * reach][::-1].copy()
        starting = distances_by_end(after[:reach][::-1].copy(), backwards)[::-1]
        size = high - low + 1
        costs = ending[-size:] + starting[:size] - self._fitness[low : high + 1]
        return low + int(costs.argmin())

    def snap(self, at: float, reach: float) -> int:
        """Return the nearest line break within `reach`, or else the nearest start of a syllable."""
        low = min(max(0, int(at - reach)), len(self.ids))
        near = self._fitness[low : max(low, int(at + reach)) + 1]
        away = np.abs(np.arange(low, low + len(near)) - at) / (2 * reach + 2)
        return low + int((near - away).argmax())

    def is_at_break(self, at: int) -> bool:
        return bool(self._fitness[max(0, at - NEAR) : at + NEAR + 1].max() > 1)

    def _given(self, span: Span) -> Span:
        return int(self._positions[span[0]]), int(self._positions[span[1]])

    def _core(self, page: str, place: Place) -> Core:
        """Refine a rough place by the page's lines, of which a running title finds none."""
        start, end = int(self._letters[place.start]), int(self._letters[place.end - 1]) + 1
        lines = [line for line in page[:LONGEST_PAGE].splitlines() if line]
        ids, ends = code_points(["".join(lines)]).ids, list(accumulate(map(len, lines)))
        margin = 600 if place.sure else max(600, end - start)
        low = max(0, start - margin)
        window = self.ids[low : end + margin]
        if len(lines) * len(window) >= MOST_CELLS:
            return Core(start, end, ids, 0)
        spans = place_lines(ids, ends, window, True)
        # A few letters match by chance, unless they are all there is.
        shortest = min(20, usual_length(pairwise([0, *ends])))
        placed = [(k, s) for k, s in enumerate(spans) if s and s[1] - s[0] >= shortest]
        # Of a poor page, or one whose lines are out of order, the seeds know more.
        if sum(len(lines[k]) for k, _ in placed) <= 0.7 * len(ids):
            return Core(start, end, ids, 0)
        (first, head), (last, foot) = placed[0], placed[-1]
        if not start < low + (head[0] + foot[1]) // 2 < end:  # another copy of the same passage
            return Core(start, end, ids, 0)
        line = usual_length(span for _, span in placed) * (len(placed) > 1)
        # Text beyond them that is too long for a title is a line that was misread past recognition.
        before, after = [0, *ends][first], len(ids) - ends[last]
        ahead, behind = (size * (0.45 * line < size < 3 * line) for size in (before, after))
        start, end = max(0, low + head[0] - ahead), min(len(self.ids), low + foot[1] + behind)
        return Core(start, end, ids[before - ahead : ends[last] + behind], line, ahead + behind)

    def _realigned(
        self,
        pages: Sequence[str],
        cores: dict[int, Core],
        sure: set[int],
        numbers: Sequence[int | None],
    ) -> dict[int, Core]:
        """Place each run of doubtful pages by one alignment, with the sure ones around it.

        Alone, a poor page may fit any copy of a passage. Aligned together, they must keep in order.
        """
        found = dict(cores)
        usual = np.median([core.end - core.start for core in cores.values()])
        for left, right in pairwise(sorted({min(cores), *sure, max(cores)})):
            rows, low, high = range(left, right + 1), found[left].start, found[right].end
            a, b = numbers[left], numbers[right]
            if (len(rows) == 2 and {left, right} <= sure) or (a and b and b - a != right - left):
                continue
            texts = code_points(["".join(pages[row].splitlines()) for row in rows])
            # Without numbers, only the length of the text shows that no page is missing.
            room = usual * (1.25 * len(rows) if a and b else len(rows) + 0.5)
            fits = len(texts.ids) / 1.5 < high - low < min(2.5 * len(texts.ids), room)
            if not fits or np.diff(texts.offsets)[1:].min() < usual / 5:
                continue
            aligner = make_aligner("fast", "insertion")
            op, _, at = trace_long(aligner, texts.ids, self.ids[low:high]).T
            lost, gained = (
                at[op == kind].searchsorted(texts.offsets) for kind in (DELETION, INSERTION)
            )
            cuts = [low, *(low + texts.offsets + lost - gained)[1:-1].tolist(), high]
            for k, row in enumerate(rows):
                own = texts.ids[texts.offsets[k] : texts.offsets[k + 1]]
                line = cores[row].line if row in cores else 0
                found[row] = Core(cuts[k], cuts[k + 1], own, line)
        return found

    def _by_page_marks(
        self, cores: dict[int, Core], order: list[int], numbers: Sequence[int | None]
    ) -> dict[int, Span] | None:
        """Give each page its marked page whole, or None if those are another edition's."""
        if len(self._edges) < 3 or not (anchors := self._anchors(cores, order)):
            return None
        folios = _with_inferred(anchors, numbers, len(self._edges) - 1)
        for row in order:
            folios.setdefault(row, self._folio(cores[row]))
        if not is_in_order(order):
            unread = [row for row in range(len(numbers)) if row not in cores and row not in folios]
            folios |= self._left_over(folios, unread)
        return self._marked_spans(folios, cores, order)

    def _left_over(self, folios: dict[int, int], unread: list[int]) -> dict[int, int]:
        """Give unread pages the marked ones that no page took, if there are just as many."""
        covered = range(min(folios.values()), max(folios.values()))
        with_text = {k for k in covered if self._edges[k] < self._edges[k + 1]}
        free = sorted(with_text.difference(folios.values()))
        return dict(zip(unread, free, strict=True)) if len(free) == len(unread) else {}

    def _marked_spans(
        self, folios: dict[int, int], cores: dict[int, Core], order: list[int]
    ) -> dict[int, Span]:
        """Return each page's marked text. Two pages divide one where the e-text has lost a mark."""
        spans = {row: (self._page_starts[k], self._page_starts[k + 1]) for row, k in folios.items()}
        lengths = np.diff(self._edges)
        double = 1.5 * np.median(lengths[lengths > 0])
        for a, b in pairwise(row for row in order if cores[row].guessed is not None):
            is_shared = folios[a] == folios[b] and lengths[folios[a]] > double
            if is_shared and cores[b].start > cores[a].end - _MARGIN:
                low, high = sorted((cores[a].end, cores[b].start))
                cut = int(self._positions[self.cut(cores[a].ids, cores[b].ids, low, high)])
                spans[a], spans[b] = (spans[a][0], cut), (cut, spans[b][1])
        return spans

    def _folio(self, core: Core) -> int:
        """Return the marked page that holds the middle of a page."""
        return int(self._edges.searchsorted((core.start + core.end) // 2, "right")) - 1

    def _anchors(self, cores: dict[int, Core], order: list[int]) -> dict[int, int]:
        """Return the marked page of each page that lies within one, or none for another edition."""
        # The edges of a page whose lines could not be placed are too rough to tell the edition.
        legible = [row for row in order if cores[row].guessed is not None]
        judged = legible if 2 * len(legible) > len(order) else order
        anchors, crossing = {}, 0
        for row in judged:
            core, folio = cores[row], self._folio(cores[row])
            start, end = self._edges[folio : folio + 2]
            outside = max(0, start - core.start) + max(0, core.end - end)
            crossing += core.guessed is not None and outside - core.guessed > _MARGIN / 2
            if outside <= 0.2 * (core.end - core.start):
                anchors[row] = folio
        at_breaks = sum(any(map(self.is_at_break, cores[row][:2])) for row in order)
        may_be_chance = len(order) < 5 and at_breaks < len(order)
        is_alike = len(set(anchors.values())) >= 0.8 * len(judged) and 3 * crossing <= len(judged)
        return anchors if is_alike and not may_be_chance else {}

    def _place_in_pieces(self, pages: Sequence[str]) -> list[Located | None]:
        size = [_PIECE if len(page) > LONGEST_PAGE else LONGEST_PAGE for page in pages]
        pieces = [
            [p[at : at + n] for at in range(0, len(p) or 1, n)]
            for p, n in zip(pages, size, strict=True)
        ]
        found = iter(self.place(list(chain(*pieces)), [None] * sum(map(len, pieces))))
        located: list[Located | None] = []
        for page, own in zip(pages, pieces, strict=True):
            spans = sorted(each.span for each in islice(found, len(own)) if each)
            # A piece that was found far from the others is a passage that the volume repeats.
            near = [s for s in spans if abs(s[0] - spans[len(spans) // 2][0]) < 1.5 * len(page)]
            located.append(
                Located((near[0][0], max(end for _, end in near)), True) if near else None
            )
        return located


def _with_inferred(
    folios: dict[int, int], numbers: Sequence[int | None], count: int
) -> dict[int, int]:
    """Add each marked page that the two pages around it show, by their numbers or their order.

    That also moves a page that was found in a passage which the volume repeats.
    """
    places = [row if number is None else number for row, number in enumerate(numbers)]
    known, taken, inferred = sorted(folios), set(folios.values()), dict(folios)
    for row, place in enumerate(places):
        k = bisect_left(known, row)
        before, after = known[max(0, k - 1) : k], known[k + (row in folios) :][:1]
        around = [*before, *after]
        if len(around) == 1 and row not in folios:  # at either end, the two nearest must agree
            around = known[:2] if k == 0 else known[-2:]
        shown = {folios[other] + place - places[other] for other in around}
        if len(shown) == 1 or (before and after and row not in folios):
            # Numbers start again with each volume, so the page must also lie on the right side.
            low, high = folios[before[0]] if before else -1, folios[after[0]] if after else count
            shown = {each for each in shown if low < each < high}
        if len(around) < 2 or len(shown) != 1:
            continue
        if (folio := shown.pop()) not in taken:
            inferred[row] = folio
            taken.add(folio)
    return inferred
