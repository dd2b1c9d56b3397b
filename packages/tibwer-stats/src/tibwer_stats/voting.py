"""Builds a consensus of several systems' texts by voting on each unit.

As in NIST's ROVER, the texts of a row are aligned, and each place takes the unit that most systems
have there. ROVER adds the systems one by one, so that their order matters. Here all are aligned to
the text that is nearest to the others, and then again to the outcome of that first vote.

The arrays of a vote have a row for each system and a column for each place.
"""

import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from itertools import combinations, pairwise
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

import tibwer
from tibwer.extend import pair_texts
from tibwer_stats.profile import DELETION, INSERTION

Array: TypeAlias = NDArray[Any]

_BATCH = 1 << 22  # code points that are voted on together, which bounds the memory
_END = 0  # the unit that closes every text, so that what follows the last real unit is a gap too
_LETTERS = 0x10000, 0x100000  # the first code point that stands for a unit, and how many do


def consensus(
    systems: Mapping[Any, tibwer.Texts] | Iterable[tibwer.Texts],
    metric: tibwer.Metric | tibwer.Segmenter | tibwer.Scorer = "ser",
    **options: Any,
) -> list[str] | dict[Any, str]:
    """Vote on the metric's units, and return one text for each row, with its punctuation.

    `systems` holds the texts of three systems or more, whose order does not matter. If each is a
    mapping, they pair by key and the result is a dict. The options are those of `Scorer`.
    Related systems share their errors, and so outvote an unrelated one that is right.

    >>> consensus({"a": ["བོད་ཡིག་སློབ།"], "b": ["བོད་སྐད་སློབ།"], "c": ["པོད་སྐད་སླབ"]})
    ['བོད་སྐད་སློབ།']
    """
    if isinstance(metric, tibwer.Scorer) and options:
        raise TypeError(f"a Scorer keeps its own options; leave out {min(options)}=")
    scorer = metric if isinstance(metric, tibwer.Scorer) else tibwer.Scorer(metric, **options)
    keys, columns = _read_systems(systems)
    # Sorting each row's texts is what makes the order of the systems irrelevant.
    rows = list(map(sorted, zip(*columns, strict=True)))
    batch = np.cumsum([sum(map(len, row)) for row in rows]) // _BATCH
    edges = [*np.unique(batch, return_index=True)[1].tolist(), len(rows)]
    texts = [text for a, b in pairwise(edges) for text in _vote(_Ballots(rows[a:b], scorer))]
    return texts if keys is None else dict(zip(keys, texts, strict=True))


def _read_systems(systems: Any) -> tuple[list[Any] | None, list[Iterable[str]]]:
    """Check the systems, and return their keys, if they have any, and their texts in one order."""
    if isinstance(systems, str) or hasattr(systems, "columns") or hasattr(systems, "column_names"):
        raise TypeError("systems must hold each system's texts, as in {'a': texts, 'b': texts}")
    given = systems.items() if isinstance(systems, Mapping) else enumerate(systems)
    named = {name: list(texts) if isinstance(texts, Iterator) else texts for name, texts in given}
    if len(named) < 3:
        raise tibwer.InputError(f"a consensus needs 3 systems or more; there are {len(named)}")
    (first, model), columns = next(iter(named.items())), list[Iterable[str]]()
    for name, texts in named.items():
        try:
            columns.append(pair_texts(texts, model)[0])
        except (TypeError, ValueError) as error:
            raise type(error)(f"system {name!r}, paired with {first!r}: {error}") from None
    return list(model) if isinstance(model, Mapping) else None, columns


class _Ballots:
    """The units of some rows' texts, system after system, and where they stand in `text`."""

    def __init__(self, rows: list[list[str]], scorer: tibwer.Scorer) -> None:
        texts = [text for column in zip(*rows, strict=True) for text in column]
        tokens = scorer.tokens(texts, "prediction")
        self.shape, self.text = (len(rows[0]), len(rows)), "".join(texts)
        self.offsets = tokens.offsets + np.arange(len(texts) + 1)
        self.ids = np.insert(tokens.ids + 1, tokens.offsets[1:], _END)
        self.is_first = np.roll(self.ids == _END, 1)
        bounds = np.cumsum([0, *map(len, texts)])
        spans = tokens.spans + np.repeat(bounds[:-1], np.diff(tokens.offsets))[:, None]
        self.starts, ends = (np.insert(side, tokens.offsets[1:], bounds[1:]) for side in spans.T)
        codes = np.frombuffer(f"{self.text} ".encode("utf-32-le", "surrogatepass"), "<u4")
        # A word may include its last tsek, which must be voted on with the gap that follows.
        self.ends = ends - ((ends - self.starts > 1) & (codes[ends - 1] == ord("་")))
        self.gaps = np.append(0, self.ends[:-1])
        """Where the text between each unit and the one before it starts."""
        kinds = np.array([unicodedata.category(f"{unit} "[0])[0] for unit in ("", *tokens.units)])
        self.is_letter = kinds == "L"
        """By id, whether a unit can carry marks."""
        is_part = (kinds == "M")[self.ids] | (self.starts == self.ends)
        self.is_joined = is_part & (self.starts == self.gaps) & ~self.is_first & (self.ids != _END)
        """Whether a unit continues a stack, as a vowel sign does when units are characters."""
        self._breaks = np.flatnonzero(codes == ord("\n"))
        self._sums = np.append(0, np.cumsum(_scrambled(codes)))

    def backwards(self) -> Array:
        """Return the ids with each text's units in reverse, and its end still last."""
        last = np.repeat(self.offsets[:-1] + self.offsets[1:] - 2, np.diff(self.offsets))
        return np.where(self.ids == _END, _END, self.ids[last - np.arange(len(last))])

    def digest(self, starts: Array, ends: Array) -> Array:
        """Give stretches of the text numbers that are equal if their characters are."""
        return np.asarray(self._sums[ends] - self._sums[starts])

    def has_break(self, starts: Array, ends: Array) -> Array:
        return np.asarray(self._breaks.searchsorted(starts) < self._breaks.searchsorted(ends))


def _vote(ballots: _Ballots) -> list[str]:
    """Return the consensus of each row."""
    systems, rows = ballots.shape
    scorer = tibwer.Scorer("cer", detail="rates", empty_references="count")
    texts = _spell_systems(ballots.ids, rows)
    is_silent = np.diff(ballots.offsets).reshape(systems, rows) == 1
    nearness = np.zeros((systems, rows), np.int64)
    for a, b in combinations(range(systems), 2):
        nearness[[a, b]] -= scorer(texts[a], texts[b]).counts.edits * ~(is_silent[a] | is_silent[b])
    drafts = [texts[k][row] for row, k in enumerate(_choose(~is_silent, nearness).tolist())]
    frequency, voters = np.bincount(ballots.ids), np.count_nonzero(~is_silent, axis=0)

    # The first round reads backwards, so that ties between alignments fall each way once.
    for in_order in (ballots.backwards(), ballots.ids):
        drafts = [draft[-2::-1] + draft[-1] for draft in drafts]
        edits = [scorer.edits(own, drafts) for own in _spell_systems(in_order, rows)]
        units, row = _line_up(edits, ballots.offsets[::rows], voters)
        ids = np.where(units < 0, -1, in_order[units])
        votes = _count_equal(ids, units >= 0)
        # Of two units with equal votes, the commoner is less likely to be a misspelling.
        winner = _pick(ids, _choose(votes, frequency[ids], nearness[:, row]))
        # A place needs most of the systems that are not silent, or half if two of them agree.
        support = 2 * np.count_nonzero(units >= 0, axis=0) + (votes.max(axis=0) > 1)
        kept = (support > voters[row]) & (2 * voters[row] >= systems) | (winner == _END)
        drafts = _spell(winner[kept])
    return _write(ballots, units[:, kept], winner[kept], nearness[:, row[kept]])


def _line_up(edits: list[tibwer.Edits], firsts: Array, voters: Array) -> tuple[Array, Array]:
    """Return the index of each system's unit at each place, or -1, and the row of each place.

    There is a place for each unit of the drafts, and for each that half of the voters insert.
    """
    offsets = edits[0].references.offsets
    targets = [offsets[each.sentence] + each.ref_index for each in edits]
    before = [at[each.op == INSERTION] for at, each in zip(targets, edits, strict=True)]
    inserted = np.array([np.bincount(at, minlength=offsets[-1]) for at in before])
    row = np.repeat(np.arange(len(voters)), np.diff(offsets))
    room = _pick(np.sort(inserted, axis=0), -((voters[row] + 1) // 2))
    places = np.cumsum(room + 1) - 1
    units = np.full((len(edits), places[-1] + 1), -1)
    for k, (each, at) in enumerate(zip(edits, before, strict=True)):
        own = np.arange(firsts[k], firsts[k + 1])
        extra = (each.predictions.offsets[each.sentence] + each.hyp_index)[each.op == INSERTION]
        units[k, np.delete(places, targets[k][each.op == DELETION])] = np.delete(own, extra)
        back = room[at] - (np.arange(len(at)) - at.searchsorted(at))
        units[k, (places[at] - back)[back > 0]] = own[extra[back > 0]]
    return units, np.repeat(row, room + 1)


def _write(ballots: _Ballots, units: Array, winner: Array, nearness: Array) -> list[str]:
    """Copy each winning unit, and each gap between two, from a system that wrote it.

    Characters are copied as whole stacks, so that no stack is written that no system wrote.
    """
    is_head = (units >= 0) & (ballots.ids[units] == winner) & ~ballots.is_joined[units]
    heads = np.flatnonzero(is_head.any(axis=0))
    voted = np.add.reduceat(_scrambled(winner), heads)
    units, is_head, nearness = (each[:, heads] for each in (units, is_head, nearness))
    winner = winner[heads]

    # Under a metric of syllables or words, each unit counts as one stack.
    firsts = np.flatnonzero(~ballots.is_joined)
    written = np.add.reduceat(_scrambled(ballots.ids), firsts)
    starts, ends = ballots.starts[firsts], ballots.ends[np.append(firsts[1:], 0) - 1]
    stacks = np.cumsum(~ballots.is_joined)[units] - 1
    alike = _count_equal(ballots.digest(starts[stacks], ends[stacks]), is_head)
    chosen = _pick(stacks, _choose(is_head, written[stacks] == voted, alike, nearness))
    # If no system wrote the voted stack at this place, copy it from wherever one did.
    if len(lacking := np.flatnonzero((written[chosen] != voted) & ballots.is_letter[winner])):
        known = dict(zip(*(a.tolist() for a in np.unique(written, return_index=True)), strict=True))
        chosen[lacking] = list(map(known.get, voted[lacking].tolist(), chosen[lacking].tolist()))

    gaps = _gaps(ballots, units, winner, np.where(units < 0, 0, ends[stacks]), nearness)
    spans = zip(gaps, starts[chosen].tolist(), ends[chosen].tolist(), strict=True)
    pieces = [gap + ballots.text[start:end] for gap, start, end in spans]
    return ["".join(pieces[a:b]) for a, b in _rows(winner)]


def _gaps(
    ballots: _Ballots, units: Array, winner: Array, ends: Array, nearness: Array
) -> list[str]:
    """Vote on what stands before each winning unit: a tsek, punctuation or a line break."""
    # The gap before a text's first unit cannot stand between two units, nor the reverse.
    is_first = np.roll(winner == _END, 1)
    fits = (units >= 0) & (ballots.is_first[units] == is_first)
    gap = ballots.gaps[units], ballots.starts[units]
    # Some systems write no line breaks, so a third will do, even beside units that were voted out.
    since = np.where(is_first, gap[0], np.roll(np.maximum.accumulate(ends, axis=1), 1, axis=1))
    breaks = (ballots.has_break(since, gap[1]) & fits).sum(axis=0) > fits.sum(axis=0).clip(3) / 3
    suits = ballots.has_break(*gap) == breaks
    neighbours = ballots.ids[units] == winner, ballots.ids[units - 1] == np.roll(winner, 1)
    best = _choose(fits, suits, *neighbours, _count_equal(ballots.digest(*gap), fits), nearness)
    text, usual = ballots.text, _usual_gap(ballots)
    columns = (is_first, breaks, *(_pick(each, best) for each in (fits, suits, *gap)))
    lists = (column.tolist() for column in columns)
    return [
        (text[start:end] if fit else "" if first else usual) + "\n" * (broken and not suited)
        for first, broken, fit, suited, start, end in zip(*lists, strict=True)
    ]


def _usual_gap(ballots: _Ballots) -> str:
    """Find what usually stands between two units: a tsek, a space or nothing."""
    inner = np.flatnonzero(~ballots.is_first & (ballots.ids != _END))[:1000]
    gaps = Counter(ballots.text[ballots.gaps[k] : ballots.starts[k]] for k in inner)
    return max(gaps, key=gaps.__getitem__, default=" ")


def _spell(ids: Array) -> list[str]:
    """Write each text with a letter for each unit, so that no segmenter has to run again."""
    letters = (_LETTERS[0] + ids % _LETTERS[1]).astype("<u4").tobytes().decode("utf-32-le")
    return [letters[a:b] for a, b in _rows(ids)]


def _spell_systems(ids: Array, rows: int) -> list[list[str]]:
    texts = _spell(ids)
    return [texts[start : start + rows] for start in range(0, len(texts), rows)]


def _rows(ids: Array) -> Iterator[tuple[int, int]]:
    return pairwise([0, *(np.flatnonzero(ids == _END) + 1).tolist()])


def _scrambled(numbers: Array) -> Array:
    """Hash each number, so that the sums of different sets of them differ."""
    mixed = numbers.astype(np.int64) * 0x1E3779B97F4A7C15
    return np.asarray((mixed ^ mixed >> 29) * 0x2545F4914F6CDD1D)


def _count_equal(values: Array, counts: Array) -> Array:
    """Give each system that `counts` at a place the number of those that share its value."""
    equal = [((values == own) & counts).sum(axis=0, dtype=np.int32) for own in values]
    return np.where(counts, equal, 0)


def _choose(*merits: Array) -> Array:
    """Choose the system with the highest first merit at each place. Later merits break ties."""
    leads = np.ones(merits[0].shape, bool)
    for merit in merits:
        standing = np.where(leads, merit, merit.min())
        leads &= standing == standing.max(axis=0)
    return np.asarray(leads.argmax(axis=0))


def _pick(values: Array, systems: Array) -> Array:
    return np.asarray(values[systems, np.arange(len(systems))])
