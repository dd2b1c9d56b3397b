"""What the order, numbers and lengths of pages show about the text that lies between them.

That text is either lines that the pages dropped, which are charged, or pages that are missing.
"""

from collections.abc import Iterable, Sequence
from itertools import pairwise, product
from operator import attrgetter
from typing import TYPE_CHECKING, NamedTuple, cast

import numpy as np

from tibwer.alignment.seeds import Ids
from tibwer.model.tokens import Span

if TYPE_CHECKING:
    from tibwer.alignment.locate import Volume

_LEAST = 0.65  # of the usual page. A shorter gap is more likely dropped lines than a missing page.
_FULLEST = 3000  # code points. Numbered pages that are further apart have others between them.


class Core(NamedTuple):
    """What a page matches: from its first line that has a place to its last."""

    start: int
    end: int
    ids: Ids
    line: int
    """The usual length of its lines in the volume, or 0 if it has none."""
    guessed: int | None = None
    """How much of it stands for illegible lines at its head and foot. None if it is all rough."""


def _full_length(cores: Iterable[Core]) -> float:
    """Return the length of the fuller pages, since the others may have dropped lines."""
    return float(np.quantile([core.end - core.start for core in cores], 0.75, method="higher"))


def in_volume_order(cores: dict[int, Core]) -> tuple[list[int], dict[int, int]]:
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


def rises(numbers: Sequence[int | None]) -> bool:
    """Tell whether the numbers follow the volume's order, as those of a shuffled folder do not."""
    known = [number for number in numbers if number is not None]
    rising = sum(a < b for a, b in pairwise(known))
    return len(known) == len(numbers) and rising >= 0.8 * (len(known) - 1)


def is_in_order(order: list[int]) -> bool:
    """Tell whether the pages were given in the volume's order, and not as two interleaved runs."""
    return rises(order) and rises(np.argsort(order).tolist())


def page_numbers(
    numbers: Sequence[int | None], cores: dict[int, Core], order: list[int]
) -> Sequence[int | None]:
    """Return the numbers from the pages' names, as far as they prove to count pages.

    A camera's counter or clock skips where the text leaves no room, and so gives only the order.
    """
    if not rises([numbers[row] for row in order]):
        return [None] * len(numbers)
    least = _LEAST * _full_length(cores.values())
    has_room = [
        cores[b].start - cores[a].end >= least * skipped
        for a, b in pairwise(order)
        if (skipped := cast(int, numbers[b]) - cast(int, numbers[a]) - 1) >= max(1, b - a)
    ]
    return numbers if 2 * sum(has_room) >= len(has_room) else range(1, len(numbers) + 1)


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


class Spacing:
    """Chooses all boundaries at once, so that the pages come out as even as whole lines allow.

    A cost is the square of how far a page is from the usual length, as a share of that length. So
    a line too few of seven costs 0.02, and the constants below are on that scale: 0.004 for each
    line that a page is taken to have dropped, 0.01 for a missing page that nothing shows, and 0.25
    for one that the numbers deny.
    """

    def __init__(
        self,
        volume: "Volume",
        cores: dict[int, Core],
        order: list[int],
        numbers: Sequence[int | None],
        pages: Sequence[str],
    ) -> None:
        self._volume, self._cores, self._order = volume, cores, order
        self._numbers, self._pages = numbers, pages
        self._in_order = is_in_order(order)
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
        # Text beyond the first or last page is its own only if it just completes that page, or if
        # the other pages show that this system drops lines.
        outer = cast(Core, a or b)
        completes = gap + outer.end - outer.start < 1.2 * self._page
        room = gap if (a and b) or completes or self._drops_lines(left if a else right) else 0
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

    def _edges(self, core: Core, edge: int, gap: int) -> list[int]:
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
