"""Settling each reference that branches on one reading: the first of those with the fewest edits.

A reference with a few readings has each of them scored by the plain aligner. One with more goes to
the general aligner as a row of steps. Either way, the reading is then scored as a plain text.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from tibwer.alignment.general import GeneralAligner
from tibwer.alignment.oracle import CLOSE, DELETION, INSERTION, NEXT, OMISSION, OPEN
from tibwer.model.arguments import AnyOf, Argument, Reference, options_of
from tibwer.model.errors import InputError
from tibwer.model.lines import pick
from tibwer.scoring.batches import count_plain
from tibwer.scoring.equivalents import add_equivalents
from tibwer.scoring.plan import Plan
from tibwer.scoring.weighted import Part, encode_steps, few_thousands, general_aligner, parts_of
from tibwer.text.alternatives import Cut, regroup
from tibwer.text.markup import (
    NO_TEXT,
    SIGNS,
    WILDCARD_MARK,
    Branch,
    close_gaps,
    first_reading,
    parse,
    readings,
)
from tibwer.text.segmenters import SYLLABLE_DELIMITERS, TSEK

_FEW = 8  # up to here, the plain aligner tries every reading faster than the general one chooses
_LONG = 50_000  # code points, from which it does so only for two or three
_MORE = "\ufdd1"  # a noncharacter, which stands for the rest of a text while a part is normalised

_IN_WORD = rf"[^\s{SYLLABLE_DELIMITERS}(){{}}/>]"
_OPTIONAL_LETTERS = re.compile(
    rf"(?<={_IN_WORD})\((?={_IN_WORD})([^()]*)\)|\(([^()]*)(?<={_IN_WORD})\)(?={_IN_WORD})"
)
_LONE_NOTHING = re.compile(rf"(?<![^\s{TSEK}]){NO_TEXT}(?![^\s{TSEK}])")


class Readings:
    """The readings of some references, found once for any number of systems.

    `rows` are those that branch. Of them, only the `kept` may reach the segmenter.
    """

    def __init__(
        self, plan: Plan, references: Argument, rows: Sequence[int], kept: NDArray[np.bool_] | None
    ) -> None:
        self._plan, self._texts = plan, references.items
        scored = rows if kept is None else [row for row in rows if kept[row]]
        unscored = sorted(set(rows).difference(scored))
        self._settled: dict[int, str] = {
            row: _finish(plan, first_reading(tree))
            for row, tree in zip(unscored, _trees(plan, references, unscored), strict=True)
        }
        firsts = _first_rows(references, scored)
        offered = _offers(plan, references, list(dict.fromkeys(firsts)))
        self._few: dict[int, tuple[str, ...]] = {}
        self._many: dict[int, Branch] = {}
        for row, first in zip(scored, firsts, strict=True):
            if not isinstance(offer := offered[first], tuple):
                self._many[row] = offer
            elif len(offer) > 1:
                self._few[row] = offer
            else:
                self._settled[row] = offer[0]
        self._normalized: dict[str, str] = {}

    def choose(
        self, predictions: Sequence[str], references: Sequence[str]
    ) -> tuple[Sequence[str], Sequence[str]]:
        """Put the best readings among the references, as given and normalised.

        Both arguments are normalised.
        """
        chosen = dict(
            chain(self._settled.items(), self._try(predictions), self._search(predictions))
        )
        given, refs = list(self._texts), list(references)
        for row, reading in zip(chosen, self._normalize(tuple(chosen.values())), strict=True):
            given[row], refs[row] = chosen[row], reading
        return tuple(given), tuple(refs)

    def _normalize(self, readings: tuple[str, ...]) -> Sequence[str]:
        if (normalize := self._plan.normalize_reference) is None:
            return readings
        known = self._normalized
        known |= {text: normalize(text) for text in set(readings).difference(known)}
        return tuple(map(known.__getitem__, readings))

    def _try(self, predictions: Sequence[str]) -> Iterator[tuple[int, str]]:
        """Score every reading of the references that have few."""
        if not (rows := list(self._few)):
            return
        sizes = np.array(list(map(len, self._few.values())))
        tried = tuple(chain.from_iterable(self._few.values()))
        hyps = tuple(pick(predictions, np.repeat(rows, sizes).tolist()))
        refs = self._normalize(tried)
        if arrange := self._plan.record.arrange:
            hyps = tuple(map(arrange, hyps, refs))
        edits = count_plain(self._plan, [hyps], refs)[0].rows[:, :3].sum(axis=1, dtype=np.int64)
        ranks = edits * len(tried) + np.arange(len(tried))
        best = np.minimum.reduceat(ranks, sizes.cumsum() - sizes) % len(tried)
        yield from zip(rows, pick(tried, best.tolist()), strict=True)

    def _search(self, predictions: Sequence[str]) -> Iterator[tuple[int, str]]:
        """Have the general aligner choose among the readings of the references that have many."""
        plan, every_row = self._plan, list(self._many)
        cuts = _safe_cuts(plan)
        for batch in few_thousands(every_row) if every_row else ():
            rows = every_row[batch]
            trees = [self._many[row] for row in rows]
            distinct = {id(tree): tree for tree in trees}
            regrouped = {key: regroup(tree, cuts) for key, tree in distinct.items()}
            parts = {key: list(_tree_parts(tree, plan)) for key, tree in regrouped.items()}
            units = encode_steps(pick(predictions, rows), [parts[id(t)] for t in trees], plan).units
            opens_a_branch = np.isin(units.ids[units.offsets[len(rows)] :], [OPEN, NEXT])
            taken = iter(general_aligner(plan).choose(units)[opens_a_branch].tolist())
            for row, tree in zip(rows, trees, strict=True):
                yield row, _finish(plan, "".join(_follow(regrouped[id(tree)], taken)))


def first_readings(plan: Plan, references: Argument) -> list[str]:
    """Each reference as a plain text, by the first branch of every choice."""
    texts, rows = list(references.items), plan.branching(references)
    for row, tree in zip(rows, _trees(plan, references, rows), strict=True):
        reading = close_gaps(first_reading(tree))
        texts[row] = SIGNS.sub("", reading) if plan.has_signs else reading
    return texts


def entries(
    plan: Plan, prediction: Sequence[str], references: Argument
) -> tuple[NDArray[np.int64], ...]:
    """Align one long prediction, normalised and in blocks, with all the references in a row.

    The value is that of `splitting._entries`, with steps in place of reference units.
    """
    trees = _with_equivalents(plan, _trees(plan, references, range(len(references.items))))
    cuts = _safe_cuts(plan)
    parts = [_tree_parts(regroup(tree, cuts), plan) for tree in trees]
    units = encode_steps(prediction, parts, plan).units
    starts = units.offsets[len(prediction) :]
    pair = units._replace(offsets=np.array([0, starts[0], starts[-1]]))
    kind, step, _ = GeneralAligner(backend=plan.options.backend).trace(pair).moves.T
    so_far = np.append(0, np.cumsum(~np.isin(kind, [DELETION, OMISSION])))
    order, starts = 2 * step.astype(np.int64) + (kind != INSERTION), starts - starts[0]
    return starts, *(so_far[order.searchsorted(2 * starts + late)] for late in (0, 1))


def _first_rows(references: Argument, rows: Sequence[int]) -> list[int]:
    """For each of the rows, the first among them that has the same reference."""
    seen: dict[tuple[str, ...], int] = {}
    return [seen.setdefault(options_of(references.items[row]), row) for row in rows]


def _offers(
    plan: Plan, references: Argument, rows: Sequence[int]
) -> "dict[int, tuple[str, ...] | Branch]":
    """For each row, its few readings, or else its tree for the general aligner."""
    options, texts = plan.options, references.items
    if not (options.markup or options.equivalents or options.costs == "sclite"):
        return {row: options_of(texts[row]) for row in rows}  # there is nothing to parse
    trees = zip(rows, _with_equivalents(plan, _trees(plan, references, rows)), strict=True)
    return {row: _few_readings(plan, texts[row], tree) or tree for row, tree in trees}


def _trees(plan: Plan, references: Argument, rows: Iterable[int]) -> Iterator[Branch]:
    """Parse the rows one by one. Kept all at once, their trees would keep the collector busy."""
    for row in rows:
        try:
            yield _parse(plan, references.items[row])
        except InputError as error:
            markup = plan.options.markup
            raise InputError(f"{references.label(row)}: bad {markup} markup: {error}") from None


def _parse(plan: Plan, reference: Reference) -> Branch:
    if isinstance(reference, AnyOf):
        return [tuple([_parse(plan, option) for option in reference.options])]
    if plan.ignore:
        reference = plan.ignore(reference)
    tree = parse(reference, plan.options.markup)
    if "(" in reference and plan.has_signs and not plan.record.indivisible:
        # Part of a unit cannot be left out for free, so `ཀ(ས)` is read as `ཀ{ས/@}`.
        return parse(_OPTIONAL_LETTERS.sub(r"{\1\2/@}", reference), "sclite")
    return tree


def _with_equivalents(plan: Plan, trees: Iterable[Branch]) -> Iterable[Branch]:
    if not plan.options.equivalents:
        return trees
    cuts = _safe_cuts(plan)
    return add_equivalents(plan, [regroup(tree, cuts) for tree in trees])


def _safe_cuts(plan: Plan) -> list[Cut]:
    kinds = plan.record.cuts
    if plan.built_in and not plan.record.scores_gaps and not plan.normalize_reference:
        kinds = kinds[-1:]  # nothing looks past the characters that end a unit
    return [Cut(kind, plan.has_signs) for kind in kinds]


def _few_readings(plan: Plan, reference: Reference, tree: Branch) -> tuple[str, ...]:
    """All the readings, or none if they are for the general aligner to choose from."""
    limit = max(len(options_of(reference)), _FEW if len(str(reference)) < _LONG else 3)
    texts = readings(tree, 1 if plan.options.costs == "sclite" else limit) or []
    if not plan.has_signs:
        return tuple(texts)
    joined = "".join(texts)
    if len(texts) > 1 and ("(" in joined or WILDCARD_MARK in joined):
        return ()
    return tuple([_finish(plan, text) for text in texts] if NO_TEXT in joined else texts)


def _finish(plan: Plan, reading: str) -> str:
    """Take each `@` out of a reading, or keep it where sclite's ties depend on it."""
    if NO_TEXT not in reading:
        return reading
    return close_gaps(_LONE_NOTHING.sub("@", reading) if plan.keeps_nothing else reading)


def _tree_parts(branch: Branch, plan: Plan, before: str = "", after: str = "") -> Iterator[Part]:
    """The parts of a tree that has been regrouped."""
    items = [item for item in branch if item]
    for k, item in enumerate(items, 1):
        left, right = before if k == 1 else _MORE, after if k == len(items) else _MORE
        if isinstance(item, str):
            text = _finish(plan, item if plan.keeps_nothing else left + item + right)
            if plan.normalize_reference:
                text = plan.normalize_reference(left + text.strip(_MORE) + right)
            yield from parts_of(text.replace(_MORE, ""), plan)
            continue
        for number, option in enumerate(item):
            yield NEXT if number else OPEN
            yield from _tree_parts(option, plan, left, right)
        yield CLOSE


def _follow(branch: Branch, taken: Iterator[bool]) -> Iterator[str]:
    """The texts along the branches that were taken.

    `taken` has an answer for every branch, even for those within one that was not taken.
    """
    for item in branch:
        if isinstance(item, str):
            yield item
            continue
        for option in item:
            is_taken, texts = next(taken), list(_follow(option, taken))
            yield from texts if is_taken else ()
