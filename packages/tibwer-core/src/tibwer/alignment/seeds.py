"""Roughly where each page is: in which volume of a canon, and where in that volume.

Delimiters are dropped, since OCR often loses tseks, and each run of a few letters is a seed. A seed
weighs one over the root of its count in the volume. A page's share in a window of the volume is the
part of its seeds' weight that occurs there. Most misreadings occur nowhere and count for little, so
a badly read page still has a high share in its own place, while a page of another book has its
stock phrases scattered. A beam search then takes at most one place for each page, and favours
places that adjoin. The constants were chosen on 691 woodblock pages and a volume of the Kangyur.
"""

import math
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from tibwer.alignment.kernels._sellers import distances_by_end
from tibwer.model.errors import progress
from tibwer.text.segmenters import (
    SYLLABLE_DELIMITERS,
    WHITESPACE,
    characters_of,
    code_points,
    syllable_segment,
)

Ids: TypeAlias = NDArray[np.uint32]

_SEED = 6  # letters in a seed: about two syllables
_COMMON = 32  # occurrences of a seed that vote
_BINS = 8  # steps in which a window moves by its own length
_CANDIDATES, _BEAM = 4, 8
_ENOUGH = 0.3  # the share with which a page is found on its own
_IN_ORDER = 0.11  # what each neighbour that it adjoins adds to that
_LEGIBLE = 0.45  # edits per letter up to which an alignment shows where a page ends
_SMALL = 12_000  # letters, around which a volume is too small to tell a misreading by its lack
_SURE = 100  # letters, from which such an alignment is no chance

_LETTERS = np.ones(0x10000, bool)
_LETTERS[code_points([characters_of(WHITESPACE + SYLLABLE_DELIMITERS)]).ids] = False

_CANON_SEED = 8  # a canon holds nearly every shorter one by chance
_CANON_BIN = 10  # bits: a window is two bins of 1,024 letters
_MOST_HITS = 3000  # of a page's rarest seeds in a canon
_CHANGE_OF_VOLUME = 0.15  # what that costs, where a page's best volume gains it 1


def is_letter(ids: Ids) -> NDArray[np.bool_]:
    return _LETTERS.take(ids, mode="clip")


def is_looping(page: str) -> bool:
    """Tell whether a text says the same over and over, as from a model that has collapsed."""
    return 20 * len(set(syllable_segment(page[-5000:]))) < len(syllable_segment(page[-5000:]))


def choose_volumes(pages: Sequence[str], volumes: Sequence[str]) -> list[int]:
    """Return the volume in which each page is most likely, given those of the pages around it."""
    if len(volumes) == 1:
        return [0] * len(pages)
    canon = _Canon(volumes)
    scores, came_from = np.zeros(len(volumes)), []
    for page in progress(pages, "choosing the volumes", "pages"):  # Viterbi's search
        changed = scores.max() - _CHANGE_OF_VOLUME
        came_from.append(np.where(scores >= changed, np.arange(len(volumes)), scores.argmax()))
        votes = canon.votes(page)
        scores = np.maximum(scores, changed) + votes / max(3, votes.max())
    chosen = [int(scores.argmax())]
    for earlier in came_from[:0:-1]:
        chosen.append(int(earlier[chosen[-1]]))
    return chosen[::-1][: len(pages)]


class _Table:
    """The places of each seed. An entry holds a seed in its high half and a place in its low."""

    def __init__(self, entries: NDArray[np.uint64]) -> None:
        entries.sort()  # several times quicker than `argsort` of the seeds
        self.places = entries.astype(np.uint32)
        entries >>= np.uint64(32)
        firsts = np.flatnonzero(_differs(entries))
        self._seeds = entries[firsts].astype(np.uint32)
        self._firsts = np.append(firsts, len(entries))

    def find(self, seeds: Ids) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
        """Return where each seed's run of `places` starts, and its length."""
        if not len(self._seeds):
            return np.zeros(len(seeds), np.intp), np.zeros(len(seeds), np.intp)
        slots, known = _look_up(self._seeds, seeds)
        return self._firsts[slots], (self._firsts[slots + 1] - self._firsts[slots]) * known


def _entries(seeds: Ids, places: NDArray[np.intp]) -> NDArray[np.uint64]:
    return np.asarray(seeds.astype(np.uint64) << np.uint64(32) | places.astype(np.uint64))


class _Canon:
    """A quarter of the seeds of many volumes, each with the bin of letters that it is in."""

    def __init__(self, volumes: Sequence[str]) -> None:
        self._first_bins = np.cumsum([0, *((len(text) >> _CANON_BIN) + 2 for text in volumes)])
        parts = []
        for k, volume in enumerate(progress(volumes, "indexing the e-texts", "volumes")):
            seeds, places = _sampled_seeds(volume)
            parts.append(_entries(seeds, (places >> _CANON_BIN) + self._first_bins[k]))
        entries = np.concatenate(parts)
        del parts
        self._table = _Table(entries)

    def votes(self, page: str) -> NDArray[np.float64]:
        """Give each volume the most weight that the page's rarest seeds have in one window."""
        first, counts = self._table.find(_distinct(_sampled_seeds(page[:100_000])[0]))
        rarest = counts.argsort()
        rarest = rarest[(counts[rarest] > 0) & (counts[rarest].cumsum() <= _MOST_HITS)]
        seed, hits = _runs(first[rarest], counts[rarest])
        bins = self._table.places[hits].astype(np.intp)
        # A seed counts once in a window, and each bin is in two windows.
        pairs = _distinct(np.concatenate([bins, bins + 1]) << 32 | np.tile(seed, 2))
        windows, weights = pairs >> 32, (counts[rarest] ** -0.5)[pairs & 0xFFFFFFFF]
        starts = np.flatnonzero(_differs(windows))
        volumes = self._first_bins.searchsorted(windows[starts], "right") - 1
        votes = np.zeros(len(self._first_bins) - 1)
        np.maximum.at(votes, volumes, np.add.reduceat(weights, starts))
        return votes


def _sampled_seeds(text: str) -> tuple[Ids, NDArray[np.intp]]:
    """Return a quarter of a text's seeds and their places. Every text keeps the same quarter."""
    ids = code_points([text]).ids
    hashes = _hashes(ids[is_letter(ids)], _CANON_SEED)
    places = np.flatnonzero(hashes < 1 << 30)
    return hashes[places], places


def _runs(first: NDArray[np.intp], counts: NDArray[np.intp]) -> tuple[NDArray[np.intp], ...]:
    """Write out runs of indices: which run each is in, and the index."""
    run = np.repeat(np.arange(len(counts)), counts)
    return run, (first - np.cumsum(counts) + counts)[run] + np.arange(len(run))


def _hashes(ids: Ids, seed: int) -> Ids:
    """Return the hash of the seed at each position."""
    hashes = np.zeros(max(0, len(ids) - seed + 1), np.uint32)
    for k in range(seed):
        hashes += ids[k : k + len(hashes)]
        hashes *= np.uint32(0x9E3779B1)
    return hashes


class Place(NamedTuple):
    start: int
    end: int
    share: float
    """How much of the page's evidence points here."""
    sure: bool = False
    """Whether the page is legible here, and fits nowhere else nearly as well."""


def find_places(pages: Sequence[Ids], volume: Ids) -> list[Place | None]:
    """Return the stretch that each page matches best, given where the pages around it are."""
    index = _Index(volume, max(1, min(_SEED, _full(list(map(len, pages))) // 3)))
    if len(volume) < index.seed:
        return [None] * len(pages)
    seeds = [_distinct(_hashes(page, index.seed)) for page in pages]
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
        if place := path.get(row):
            apart = (each for each in search.places if abs(each.start - place.start) > search.width)
            if any(each.share > 0.85 * place.share for each in apart):
                path[row] = place._replace(sure=False)
    return [path.get(row) for row in range(len(pages))]


def _full(lengths: list[int]) -> int:
    """Tell how much a page holds. Poor OCR loses text, so the longer pages show it."""
    return int(np.quantile([length for length in lengths if length] or [1], 0.9, method="lower"))


class _Index(_Table):
    """Where each seed of the volume is."""

    def __init__(self, volume: Ids, seed: int) -> None:
        self.volume, self.seed = volume, seed
        self.hashes = _hashes(volume, seed)
        super().__init__(_entries(self.hashes, np.arange(len(self.hashes))))


def _distinct(values: NDArray[Any]) -> NDArray[Any]:
    """Sort the values and drop repeats, in a tenth of the time of `np.unique`."""
    ordered = np.sort(values)
    return ordered[_differs(ordered)]


def _differs(ordered: NDArray[Any]) -> NDArray[np.bool_]:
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
        self.weights = np.where(counts, np.maximum(counts, 1) ** -0.5, 0.4 / (1 + size / _SMALL))
        self.evidence = self.weights.sum() + math.log10(10 + size)
        self.places: list[Place] = []
        for start in self._vote(first, np.minimum(counts, _COMMON)):
            self.consider(start)

    def _vote(self, first: NDArray[np.intp], counts: NDArray[np.intp]) -> list[int]:
        """Return the starts of the few windows that hold the most weight of distinct seeds."""
        seed, hits = _runs(first, counts)
        # Window k ends with bin k. A hit adds to those that the seed's previous hit did not reach.
        bins = self.index.places[hits].astype(np.intp) // self.width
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
        if 20 * len(mine) > len(self.seeds) and (place := self._align(low, high, share)):
            self.places.append(place)
            return
        # Stock phrases are everywhere, so the outermost seeds are left out.
        weight = np.bincount(np.flatnonzero(shared)[firsts], self.weights[mine]).cumsum()
        first, last = (low + (weight / weight[-1]).searchsorted([0.02, 0.98])).tolist()
        self.places.append(Place(first, last + self.index.seed, share))

    def _align(self, low: int, high: int, share: float) -> Place | None:
        """Return the place by alignment, if the page is legible there."""
        page, margin = self.page, self.length // 3
        low = max(0, low - margin)
        text = self.index.volume[low : high + margin]
        distances = distances_by_end(page, text)
        end = int(distances.argmin())
        if distances[end] > _LEGIBLE * len(page):
            return None
        backwards = text[:end][::-1][: len(page) + distances[end]]
        length = distances_by_end(page[::-1].copy(), backwards.copy()).argmin()
        if len(page) >= _SURE:  # in a small volume, misreadings leave even the right place little
            share = max(share, _ENOUGH + (_LEGIBLE - distances[end] / len(page)) / 2)
        return Place(low + end - int(length), low + end, share, True)


def _best_path(searches: list[_Search], step: int) -> dict[int, Place]:
    """Return the places with the most evidence in all, by a beam search forward or backward."""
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
    """Return the best place of a page that is out of order, if it is free and adjoins another."""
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
