"""Roughly where in a long sequence each of many short ones belongs. docs/volumes.md explains it."""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from tibwer.alignment.kernels._sellers import distances_by_end

Ids: TypeAlias = NDArray[np.uint32]

_SEED = 6  # letters in a seed: about two syllables
_COMMON = 32  # occurrences of a seed that vote
_BINS = 8  # steps in which a window moves by its own length
_CANDIDATES, _BEAM = 4, 8
_ENOUGH = 0.3  # the share with which a page is found on its own
_IN_ORDER = 0.11  # what each neighbour that it adjoins adds to that
_LEGIBLE = 0.45  # edits per letter up to which an alignment shows where a page ends


class Place(NamedTuple):
    start: int
    end: int
    share: float
    """How much of the page's evidence points here."""
    aligned: bool
    """Whether an alignment gave the ends. If not, they are those of the seeds."""


def find_places(pages: Sequence[Ids], volume: Ids) -> list[Place | None]:
    """The stretch that each page matches best, given where the pages around it are."""
    index = _Index(volume, max(1, min(_SEED, _full(list(map(len, pages))) // 3)))
    if len(volume) < index.seed:
        return [None] * len(pages)
    seeds = [hashes[_differs(hashes)] for hashes in (np.sort(index.hash(page)) for page in pages)]
    # A recogniser caught in a loop writes far more than it read, but few new seeds.
    lengths = [min(len(page), 2 * len(own)) for page, own in zip(pages, seeds, strict=True)]
    full = _full(lengths)
    searches = [
        _Search(page, own, max(full, length), index)
        for page, own, length in zip(pages, seeds, lengths, strict=True)
    ]
    # The first pass leaves candidates for pages that only those after them can place.
    _best_path(searches, -1)
    path = _best_path(searches, 1)
    for row, search in enumerate(searches):
        if row not in path and (place := _fitting_in(search, path.values())):
            path[row] = place
    return [path.get(row) for row in range(len(pages))]


def _full(lengths: list[int]) -> int:
    """Poor OCR loses text, so the longer pages show how much a page holds."""
    return int(np.quantile([length for length in lengths if length] or [1], 0.9, method="lower"))


class _Index:
    """Where each seed of the volume is."""

    def __init__(self, volume: Ids, seed: int) -> None:
        self.volume, self.seed = volume, seed
        self.hashes = self.hash(volume)
        # Sorting a hash and its position as one word is several times quicker than `argsort`.
        entries = self.hashes.astype(np.uint64) << np.uint64(32)
        entries = np.sort(entries | np.arange(len(entries), dtype=np.uint64))
        self.positions = entries.astype(np.uint32)
        hashes = (entries >> np.uint64(32)).astype(np.uint32)
        firsts = np.flatnonzero(_differs(hashes))
        self._distinct, self._firsts = hashes[firsts], np.append(firsts, len(hashes))

    def hash(self, ids: Ids) -> Ids:
        """Of the seed at each position."""
        hashes = np.zeros(max(0, len(ids) - self.seed + 1), np.uint32)
        for k in range(self.seed):
            hashes += ids[k : k + len(hashes)]
            hashes *= np.uint32(0x9E3779B1)
        return hashes

    def find(self, seeds: Ids) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
        """Where each seed's run of `positions` starts, and its length."""
        slots, known = _look_up(self._distinct, seeds)
        return self._firsts[slots], (self._firsts[slots + 1] - self._firsts[slots]) * known


def _differs(ordered: Ids) -> NDArray[np.bool_]:
    return np.append(np.ones(min(1, len(ordered)), bool), ordered[1:] != ordered[:-1])


def _look_up(ordered: Ids, wanted: Ids) -> tuple[NDArray[np.intp], NDArray[np.bool_]]:
    slots = ordered[:-1].searchsorted(wanted)
    return slots, ordered[slots] == wanted


class _Search:
    """One page's seeds, and the places that have been tried for it."""

    def __init__(self, page: Ids, seeds: Ids, length: int, index: _Index) -> None:
        self.page, self.seeds, self.index = page, seeds, index
        self.width = -(-length // _BINS)
        self.length = _BINS * self.width
        first, counts = index.find(self.seeds)
        # A seed that a large volume lacks is a misreading. In a small one it may be another book.
        size = len(index.volume)
        self.weights = np.where(counts, np.maximum(counts, 1) ** -0.5, 0.4 / (1 + size / 40_000))
        self.evidence = self.weights.sum() + math.log10(10 + size)
        self.places: list[Place] = []
        for start in self._vote(first, np.minimum(counts, _COMMON)):
            self.consider(start)

    def _vote(self, first: NDArray[np.intp], counts: NDArray[np.intp]) -> list[int]:
        """The starts of the few windows that hold the most weight of distinct seeds."""
        seed = np.repeat(np.arange(len(counts)), counts)
        hits = (first - np.cumsum(counts) + counts)[seed] + np.arange(len(seed))
        # Window k ends with bin k. A hit adds to those that the seed's previous hit did not reach.
        bins = self.index.positions[hits].astype(np.intp) // self.width
        stops = bins + _BINS + 1
        starts = bins.copy()
        starts[1:] = np.maximum(bins[1:], stops[:-1] * (seed[1:] == seed[:-1]))
        weights, size = self.weights[seed], stops.max(initial=0) + 1
        votes = np.cumsum(np.bincount(starts, weights, size) - np.bincount(stops, weights, size))
        found: list[int] = []
        least = 0.7 * votes.max()
        while len(found) < _CANDIDATES and votes[best := int(votes.argmax())] > least:
            found.append((best - _BINS) * self.width)
            votes[max(0, best - _BINS) : best + _BINS] = 0
        return found

    def consider(self, start: int) -> None:
        """Add the page's place in the window at `start`, if it has any seed there."""
        low, high = max(0, start), max(0, start + self.length + self.width)
        if not len(self.seeds):
            return
        slots, shared = _look_up(self.seeds, self.index.hashes[low:high])
        mine, firsts = np.unique(slots[shared], return_index=True)
        if not len(mine):
            return
        share = float(self.weights[mine].sum() / self.evidence)
        if 20 * len(mine) > len(self.seeds) and (ends := self._align(low, high)):
            self.places.append(Place(*ends, share, True))
            return
        # Stock phrases are everywhere, so the outermost seeds are left out.
        weight = np.bincount(np.flatnonzero(shared)[firsts], self.weights[mine]).cumsum()
        first, last = (low + (weight / weight[-1]).searchsorted([0.02, 0.98])).tolist()
        self.places.append(Place(first, last + self.index.seed, share, False))

    def _align(self, low: int, high: int) -> tuple[int, int] | None:
        page, margin = self.page, self.length // 3
        low = max(0, low - margin)
        text = self.index.volume[low : high + margin]
        distances = distances_by_end(page, text)
        end = int(distances.argmin())
        if distances[end] > _LEGIBLE * len(page):
            return None
        length = distances_by_end(page[::-1].copy(), text[:end][::-1].copy()).argmin()
        return low + end - int(length), low + end


def _best_path(searches: list[_Search], step: int) -> dict[int, Place]:
    """The places with the most evidence in all, by a beam search forward or backward."""
    beam = [_Path(0.0, -1, None, None)]
    for row in range(len(searches))[::step]:
        search = searches[row]
        if (last := beam[0].place) and not any(
            _follows(last, place, step, search.length) for place in search.places
        ):
            search.consider(last.end if step > 0 else last.start - search.length)
        longer = [
            max((path.then(row, place, step, search.length) for path in beam), key=_score)
            for place in search.places
        ]
        beam = sorted(beam + longer, key=_score, reverse=True)[:_BEAM]
    places, path = {}, beam[0]
    while path.place and path.before:
        places[path.row], path = path.place, path.before
    return places


def _fitting_in(search: _Search, taken: Iterable[Place]) -> Place | None:
    """For a page that is out of order: its best place, if that is free and adjoins another."""
    place = max(search.places, key=lambda place: place.share, default=None)
    if not place or place.share + _IN_ORDER <= _ENOUGH:
        return None
    apart = ((max(_gap(other, place, 1), _gap(other, place, -1)), other) for other in taken)
    _, nearest = min(apart, default=(0, place))
    adjoins = any(_follows(nearest, place, step, search.length) for step in (1, -1))
    return place if adjoins else None


class _Path(NamedTuple):
    """The last page that was given a place, and the path before it."""

    score: float
    row: int
    place: Place | None
    before: "_Path | None"

    def then(self, row: int, place: Place, step: int, length: int) -> "_Path":
        gain = place.share - _ENOUGH
        if self.place:
            gain += _IN_ORDER * _follows(self.place, place, step, length)
            # Among equal copies of a passage, the nearest one ahead wins.
            gap = _gap(self.place, place, step) / length
            gain -= 0.001 * (math.log1p(abs(gap)) + 5 * (gap < -0.5))
        return _Path(self.score + gain, row, place, self)


def _score(path: _Path) -> float:
    return path.score


def _gap(last: Place, place: Place, step: int) -> int:
    return place.start - last.end if step > 0 else last.start - place.end


def _follows(last: Place, place: Place, step: int, length: int) -> bool:
    shorter = min(last.end - last.start, place.end - place.start)
    return -shorter / 3 <= _gap(last, place, step) <= 2 * length / 3
