"""`locate`: from the rough place of each page to the stretch of the e-text that it held.

What a page matches leaves out whatever it dropped at its head or foot. That text is found from the
e-text's page marks if the pages follow them, and otherwise from the pages' numbers and lengths.
"""

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from itertools import accumulate, chain, islice, pairwise, product
from operator import attrgetter
from typing import NamedTuple, cast

import numpy as np

from tibwer.alignment.aligner import make_aligner, trace_long
from tibwer.alignment.kernels._sellers import distances_by_end, place_lines
from tibwer.alignment.lines import MOST_CELLS, NEAR, usual_length
from tibwer.alignment.oracle import DELETION, INSERTION
from tibwer.alignment.seeds import Ids, Place, find_places, is_letter, is_looping
from tibwer.model.arguments import as_texts
from tibwer.model.tokens import Span
from tibwer.text.markup import Markup, derge_pages, reading_with_positions
from tibwer.text.segmenters import code_points

LONGEST_PAGE = 20_000
"""Code points. A longer text is located in pieces, and is given one stretch."""

_PIECE = 1500
_MARGIN = 40  # code points around a page's outermost letters in which its edge is sought
_LEAST = 0.65  # of the usual page. A shorter gap is more likely dropped lines than a missing page.
_FULLEST = 3000  # code points. Numbered pages that are further apart have others between them.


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
        if may_turn and len(starts) > 2 and _rises(starts[::-1]):  # scanned from back to front
            return self.place(pages[::-1], [None] * len(pages), may_turn=False)[::-1]
        cores = {row: self._core(pages[row], place) for row, place in enumerate(rough) if place}
        if not cores:
            return [None] * len(pages)
        order, copies = _in_volume_order(cores)
        numbers = _page_numbers(numbers, cores, order)
        spans = self._by_page_marks(cores, order, numbers)
        if spans is None and _is_in_order(order):
            legible = [row for row, place in enumerate(rough) if place and place.sure]
            sure = {row for row in legible if len(cores[row].ids) > 0.8 * len(pages[row])}
            cores = self._realigned(pages, cores, sure, numbers)
            order, copies = _in_volume_order(cores)
        if spans is None:
            settled = _Spacing(self, cores, order, numbers, pages).settle()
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

    def _core(self, page: str, place: Place) -> "_Core":
        """Refine a rough place by the page's lines, of which a running title finds none."""
        start, end = int(self._letters[place.start]), int(self._letters[place.end - 1]) + 1
        lines = [line for line in page[:LONGEST_PAGE].splitlines() if line]
        ids, ends = code_points(["".join(lines)]).ids, list(accumulate(map(len, lines)))
        margin = 600 if place.sure else max(600, end - start)
        low = max(0, start - margin)
        window = self.ids[low : end + margin]
        if len(lines) * len(window) >= MOST_CELLS:
            return _Core(start, end, ids, 0)
        spans = place_lines(ids, ends, window, True)
        # A few letters match by chance, unless they are all there is.
        shortest = min(20, usual_length(pairwise([0, *ends])))
        placed = [(k, s) for k, s in enumerate(spans) if s and s[1] - s[0] >= shortest]
        # Of a poor page, or one whose lines are out of order, the seeds know more.
        if sum(len(lines[k]) for k, _ in placed) <= 0.7 * len(ids):
            return _Core(start, end, ids, 0)
        (first, head), (last, foot) = placed[0], placed[-1]
        if not start < low + (head[0] + foot[1]) // 2 < end:  # another copy of the same passage
            return _Core(start, end, ids, 0)
        line = usual_length(span for _, span in placed) * (len(placed) > 1)
        # Text beyond them that is too long for a title is a line that was misread past recognition.
        before, after = [0, *ends][first], len(ids) - ends[last]
        ahead, behind = (size * (0.45 * line < size < 3 * line) for size in (before, after))
        start, end = max(0, low + head[0] - ahead), min(len(self.ids), low + foot[1] + behind)
        return _Core(start, end, ids[before - ahead : ends[last] + behind], line, ahead + behind)

    def _realigned(
        self,
        pages: Sequence[str],
        cores: dict[int, "_Core"],
        sure: set[int],
        numbers: Sequence[int | None],
    ) -> dict[int, "_Core"]:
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
                found[row] = _Core(cuts[k], cuts[k + 1], own, line)
        return found

    def _by_page_marks(
        self, cores: dict[int, "_Core"], order: list[int], numbers: Sequence[int | None]
    ) -> dict[int, Span] | None:
        """Give each page its marked page whole, or None if those are another edition's."""
        edges = self._positions.searchsorted(self._page_starts)
        if len(edges) < 3:
            return None
        folios, crossing = {}, 0
        for row in order:
            start, end, *_, guessed = cores[row]
            folio = int(edges.searchsorted((start + end) // 2, "right")) - 1
            outside = max(0, edges[folio] - start) + max(0, end - edges[folio + 1])
            crossing += guessed is not None and outside - guessed > _MARGIN / 2
            if outside <= 0.2 * (end - start):
                folios[row] = folio
        # The edges of a page whose lines could not be placed are too rough to tell the edition.
        legible = [row for row in order if cores[row].guessed is not None]
        judged = legible if 2 * len(legible) > len(order) else order
        within = {folios[row] for row in judged if row in folios}
        at_breaks = sum(any(map(self.is_at_break, cores[row][:2])) for row in order)
        may_be_chance = len(order) < 5 and at_breaks < len(order)
        if may_be_chance or len(within) < 0.8 * len(judged) or 3 * crossing > len(judged):
            return None
        folios = _with_inferred(folios, numbers, len(edges) - 1)
        for row in order:  # one that straddles two is where most of it is
            middle = (cores[row].start + cores[row].end) // 2
            folios.setdefault(row, int(edges.searchsorted(middle, "right")) - 1)
        return {row: (self._page_starts[k], self._page_starts[k + 1]) for row, k in folios.items()}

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


class _Core(NamedTuple):
    """What a page matches: from its first line that has a place to its last."""

    start: int
    end: int
    ids: Ids
    line: int
    """The usual length of its lines in the volume, or 0 if it has none."""
    guessed: int | None = None
    """How much of it stands for illegible lines at its head and foot. None if it is all rough."""


def _full_length(cores: Iterable[_Core]) -> float:
    """Return the length of the fuller pages, since the others may have dropped lines."""
    return float(np.quantile([core.end - core.start for core in cores], 0.75, method="higher"))


def _in_volume_order(cores: dict[int, _Core]) -> tuple[list[int], dict[int, int]]:
    """Order the pages, without second scans. Also map every page to its first scan."""
    rows: list[int] = []
    copies = {}
    for row in sorted(cores, key=lambda row: cores[row].start + cores[row].end):
        a, b = cores[rows[-1] if rows else row], cores[row]
        shared = min(a.end, b.end) - max(a.start, b.start)
        if not rows or shared < 0.6 * max(a.end - a.start, b.end - b.start):
            rows.append(row)
        copies[row] = rows[-1]
    return rows, copies


def _rises(numbers: Sequence[int | None]) -> bool:
    """Tell whether the numbers follow the volume's order, as those of a shuffled folder do not."""
    known = [number for number in numbers if number is not None]
    rising = sum(a < b for a, b in pairwise(known))
    return len(known) == len(numbers) and rising >= 0.8 * (len(known) - 1)


def _is_in_order(order: list[int]) -> bool:
    """Tell whether the pages were given in the volume's order, and not as two interleaved runs."""
    return _rises(order) and _rises(np.argsort(order).tolist())


def _page_numbers(
    numbers: Sequence[int | None], cores: dict[int, _Core], order: list[int]
) -> Sequence[int | None]:
    """Return the numbers from the pages' names, as far as they prove to count pages.

    A camera's counter or clock skips where the text leaves no room, and so gives only the order.
    """
    if not _rises([numbers[row] for row in order]):
        return [None] * len(numbers)
    least = _LEAST * _full_length(cores.values())
    has_room = [
        cores[b].start - cores[a].end >= least * skipped
        for a, b in pairwise(order)
        if (skipped := cast(int, numbers[b]) - cast(int, numbers[a]) - 1) >= max(1, b - a)
    ]
    return numbers if 2 * sum(has_room) >= len(has_room) else range(1, len(numbers) + 1)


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
        around = [*known[max(0, k - 1) : k], *known[k + (row in folios) :][:1]]
        if len(around) == 1 and row not in folios:  # at either end, the two nearest must agree
            around = known[:2] if k == 0 else known[-2:]
        shown = {folios[other] + place - places[other] for other in around}
        if row not in folios and (len(shown) > 1 or k in (0, len(known))):
            # Numbers start again with each volume, so the page must also lie on the right side.
            low = folios[known[k - 1]] if k else -1
            high = folios[known[k]] if k < len(known) else count
            shown = {each for each in shown if low < each < high}
        if len(around) < 2 or len(shown) != 1:
            continue
        if 0 <= (folio := shown.pop()) < count and folio not in taken:
            inferred[row] = folio
            taken.add(folio)
    return inferred


class _Boundary(NamedTuple):
    """One way to part the text between two pages."""

    end: int
    start: int
    """Past `end` if there are pages between the two."""
    cost: float


class _Path(NamedTuple):
    """The boundaries that were chosen so far, and their cost in all."""

    cost: float
    last: _Boundary
    before: "_Path | None"


class _Spacing:
    """Chooses all boundaries at once, so that the pages come out as even as whole lines allow.

    A cost is the square of how far a page is from the usual length, as a share of that length. So
    a line too few of seven costs 0.02, and the constants below are on that scale: 0.004 for each
    line that a page is taken to have dropped, 0.01 for a missing page that nothing shows, and 0.25
    for one that the numbers deny.
    """

    def __init__(
        self,
        volume: Volume,
        cores: dict[int, _Core],
        order: list[int],
        numbers: Sequence[int | None],
        pages: Sequence[str],
    ) -> None:
        self._volume, self._cores, self._order = volume, cores, order
        self._numbers, self._pages = numbers, pages
        self._in_order = _is_in_order(order)
        self._page, self._unevenness = self._usual_page()
        lines = [cores[row].line for row in order if cores[row].line]
        self._line = max(1.0, float(np.median(lines)) if lines else self._page / 7)
        at_breaks = sum(volume.is_at_break(edge) for row in order for edge in cores[row][:2])
        self._reach = self._line / 3 if at_breaks > len(order) else min(8, self._line / 3)

    def settle(self) -> dict[int, Span]:
        """Return the stretch of each page that was found, and of each that its neighbours show."""
        gaps = list(pairwise([None, *self._order, None]))
        paths = [_Path(way.cost, way, None) for way in self._ways(*gaps[0])]
        for gap in gaps[1:]:
            paths = [self._cheapest_to(way, paths) for way in self._ways(*gap)]
        chosen: list[_Boundary] = []
        path: _Path | None = min(paths, key=attrgetter("cost"))
        while path:
            chosen.append(path.last)
            path = path.before
        chosen.reverse()
        spans = {
            row: (a.start, max(a.start, b.end))
            for row, (a, b) in zip(self._order, pairwise(chosen), strict=True)
        }
        for gap, (end, start, _) in zip(gaps, chosen, strict=True):
            spans |= self._shared_out(*gap, end, start)
        return spans

    def _cheapest_to(self, way: _Boundary, paths: list[_Path]) -> _Path:
        costs = [path.cost + way.cost + self._misfit(way.end - path.last.start) for path in paths]
        return _Path(min(costs), way, paths[costs.index(min(costs))])

    def _usual_page(self) -> tuple[float, float]:
        """Estimate the usual length of a page, and the cost of the usual departure from it.

        It is the step from one page to the next, since pages may all have dropped some lines.
        """
        read = _full_length(self._cores[row] for row in self._order)
        middles = {row: (core.start + core.end) / 2 for row, core in self._cores.items()}
        pairs = [(a, b) for a, b in pairwise(self._order) if not self._unread(a, b)]
        apart = np.array([1 + (self._skipped(a, b) or 0) for a, b in pairs])
        steps = np.array([middles[b] - middles[a] for a, b in pairs]) / apart
        if len(steps):
            lower = np.quantile(steps, 0.3)
            is_regular = (steps > lower / 1.5) & (steps < lower * 1.6)
            regular = steps[is_regular]
            has_numbers = self._numbers[self._order[0]] is not None
            longest = max(2.6 * read, _FULLEST) if has_numbers else 1.9 * read
            if 2 * len(regular) >= len(steps) and 0 < (step := float(regular.mean())) <= longest:
                # A step over many pages averages their lengths, and so understates their spread.
                spread = float(np.median(np.abs(regular / step - 1) * apart[is_regular]))
                return (step, spread**2 / 4) if len(regular) > 4 else (max(step, read), 0.0)
        return max(1.0, read), 0.02

    def _misfit(self, length: float, pages: int = 1) -> float:
        return (length / self._page - pages) ** 2 / pages

    def _skipped(self, left: int, right: int) -> int | None:
        """Tell how many pages the numbers put between two, or None if they do not tell."""
        a, b = self._numbers[left], self._numbers[right]
        return None if a is None or b is None or b <= a else b - a - 1

    def _unread(self, left: int | None, right: int | None) -> range:
        """Return the pages that were not found, and stand between these two in the order given."""
        rows = range(0 if left is None else left + 1, len(self._pages) if right is None else right)
        return rows if self._in_order and not any(row in self._cores for row in rows) else range(0)

    def _ways(self, left: int | None, right: int | None) -> list[_Boundary]:
        """List the ways to part the text between two pages. None stands for the volume's edge."""
        volume, line = self._volume, self._line
        a, b = (None if row is None else self._cores[row] for row in (left, right))
        low, high = a.end if a else 0, b.start if b else len(volume.ids)
        gap = high - low
        if a and b and -2 * gap > min(a.end - a.start, b.end - b.start):  # a detail of the other
            return [_Boundary(low, high, 0)]
        if gap < line / 2:
            cut = volume.cut(a.ids, b.ids, *sorted((low, high))) if a and b else high if a else low
            return [_Boundary(cut, cut, 0)]
        # Beyond the first or last page, only the other pages can show that this system drops lines.
        room = gap if (a and b) or self._drops_lines(left if a else right) else 0
        unread = len(self._unread(left, right))
        skipped = self._skipped(left, right) if left is not None and right is not None else None
        is_missing = bool(skipped and skipped > unread)
        if skipped and is_missing:  # the missing pages keep their text, however short a neighbour
            room = max(0, round(gap - (skipped - 0.5) * self._page))
        ends = self._edges(a, low, room) if a else [0]
        starts = self._edges(b, high, -room) if b else [high]
        ways = []
        for (i, end), (j, start) in product(enumerate(ends), enumerate(starts)):
            pages = skipped or unread or max(1, round((start - end) / self._page))
            # The length of many pages together says little of one line.
            misfit = self._misfit(start - end, pages) if a and b and pages < 4 else 0
            doubt = 0.25 if skipped == 0 else 0.01 * bool(a and b and not (skipped or unread))
            if start > end:
                cost = min(misfit, 1) + doubt + (0.004 + self._unevenness) * (i + j)
                ways.append(_Boundary(end, start, cost))
        if gap <= (_LEAST if is_missing else 2) * self._page and a and b:
            cuts = self._even_cuts(low, high, max(1, round(gap / line)))
            ways += [_Boundary(cut, cut, 0.25 * is_missing) for cut in cuts]
        elif room and gap <= self._page and not (unread or is_missing):
            ways.append(_Boundary(cut := high if a else low, cut, 0.004 * gap / line))
        return ways or [_Boundary(low, high, 0)]

    def _drops_lines(self, besides: int | None) -> bool:
        """Tell whether some other page lacks a line, or there are too few pages to know."""
        others = [self._cores[row] for row in self._order if row != besides]
        shortest = min((len(core.ids) for core in others), default=0)
        return len(others) < 3 or shortest < self._page - 0.7 * self._line

    def _edges(self, core: _Core, edge: int, gap: int) -> list[int]:
        """List how far a page may reach into the gap beside it: by the lines that it lacks."""
        lacking = max(0, round((self._page - (core.end - core.start)) / self._line)) + 1
        steps = range(min(lacking, int(abs(gap) / self._line)) + 1)
        line = self._line if gap > 0 else -self._line
        return [self._volume.snap(edge + k * line, self._reach) for k in steps]

    def _even_cuts(self, low: int, high: int, parts: int) -> list[int]:
        inner = (low + (high - low) * k / parts for k in range(1, parts))
        return [low, *(self._volume.snap(at, self._reach) for at in inner), high]

    def _shared_out(
        self, left: int | None, right: int | None, low: int, high: int
    ) -> dict[int, Span]:
        """Give the text between two pages to those between them that could not be found."""
        rows = self._unread(left, right)
        if not rows or high <= low:
            return {}
        places, count = [row - rows[0] for row in rows], len(rows)
        if left is not None and right is not None and (skipped := self._skipped(left, right)):
            after = [(self._numbers[row] or 0) - cast(int, self._numbers[left]) - 1 for row in rows]
            if 0 <= min(after) <= max(after) < skipped:
                places, count = after, skipped
        least = self._page
        is_blank = not any(self._pages[row].strip() for row in rows)
        beside = (rows[0], rows[-1] + 1) if left is None else (left, rows[-1])
        if None in (left, right) and is_blank and self._skipped(*beside) == count - 1:
            size = round(count * self._page)  # their numbers put them right beside the others
            low, high = (
                (max(low, high - size), high) if left is None else (low, min(high, low + size))
            )
        if None in (left, right):  # a first or last page may be short
            least = min(least, max(1, *(len(self._pages[row]) for row in rows)))
        if not 0.3 * least <= (high - low) / count <= 1.6 * self._page:
            return {}
        cuts = self._even_cuts(low, high, count)
        return {row: (cuts[k], cuts[k + 1]) for row, k in zip(rows, places, strict=True)}
