"""Settling each reference on one reading: the first of those with the fewest edits."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from tibwer.metrics.batches import count_texts
from tibwer.metrics.references import lattice
from tibwer.metrics.references.rules import Rules
from tibwer.metrics.references.spellings import with_equivalents
from tibwer.metrics.tokenizing import normalized
from tibwer.model.errors import InputError
from tibwer.model.inputs.rows import Rows
from tibwer.text.markup import sclite
from tibwer.text.markup.any_of import AnyOf, options_of
from tibwer.text.markup.tree import Branch, first_reading, readings

_FEW = 8  # up to here, the plain aligner tries every reading faster than the general one chooses
_LONG = 50_000  # code points, from which it does so only for two or three


def parse_rows(references: Rows, rows: Sequence[int], rules: Rules) -> dict[str, Branch]:
    """The tree of each distinct reference among `rows`."""
    trees: dict[str, Branch] = {}
    for row in rows:
        if (text := references.items[row]) not in trees:
            try:
                trees[text] = rules.parse(text)
            except InputError as error:
                markup = rules.options.markup
                raise InputError(f"{references.label(row)}: bad {markup} markup: {error}") from None
    return trees


def first_readings(references: Rows, rules: Rules) -> list[str]:
    """Each reference by its first branches, as a plain text."""
    trees = parse_rows(references, rules.branching(references.items), rules)
    first = {text: sclite.close_gaps(first_reading(tree)) for text, tree in trees.items()}
    if rules.has_signs:
        first = {text: sclite.SIGNS.sub("", reading) for text, reading in first.items()}
    return [first.get(text, text) for text in references.items]


def choose_readings(
    predictions: Sequence[str],
    references: Rows,
    rows: Sequence[int],
    kept: NDArray[np.bool_] | None,
    rules: Rules,
) -> tuple[str, ...]:
    """The references, with a reading in each of `rows`. Only the predictions are normalised."""
    texts, offers = list(references.items), {}
    if kept is not None:  # the others must not reach the segmenter
        unscored = [row for row in rows if not kept[row]]
        trees = parse_rows(references, unscored, rules)
        for row in unscored:
            texts[row] = rules.finish(first_reading(trees[texts[row]]))
        rows = [row for row in rows if kept[row]]
    if rules.options.costs == "unit" and not rules.options.equivalents and not rules.ignore:
        offers = _simple_readings(texts, rows, rules)
        rows = [row for row in rows if row not in offers]
    trees = with_equivalents(parse_rows(references, rows, rules), rules)
    offered = {text: _few_readings(text, tree, rules) for text, tree in trees.items()}
    offers |= {row: offer for row in rows if (offer := offered[texts[row]])}
    many = [row for row in rows if row not in offers]
    found = lattice.choose([predictions[k] for k in many], [trees[texts[k]] for k in many], rules)
    for row, reading in chain(zip(many, found, strict=True), _try_each(predictions, offers, rules)):
        texts[row] = reading
    return tuple(texts)


def _simple_readings(
    texts: Sequence[str], rows: Sequence[int], rules: Rules
) -> dict[int, Sequence[str]]:
    """The readings of the commonest kinds of reference, without the time that a tree takes."""
    if not rules.options.markup:
        return {row: options_of(texts[row]) for row in rows}
    short = [row for row in rows if len(texts[row]) < _LONG and not isinstance(texts[row], AnyOf)]
    flat = short if rules.has_signs else ()
    return {row: found for row in flat if (found := sclite.simple_readings(texts[row], _FEW))}


def _few_readings(reference: str, tree: Branch, rules: Rules) -> list[str]:
    """All the readings, or none if they are for the general aligner to choose from."""
    limit = max(len(options_of(reference)), _FEW if len(reference) < _LONG else 3)
    texts = readings(tree, 1 if rules.options.costs == "sclite" else limit) or []
    if not rules.has_signs:
        return texts
    needs_general = len(texts) > 1 and ("(" in (joined := "".join(texts)) or "<*>" in joined)
    return [] if needs_general else list(map(rules.finish, texts))


def _try_each(
    predictions: Sequence[str], offers: Mapping[int, Sequence[str]], rules: Rules
) -> Iterator[tuple[int, str]]:
    yield from ((row, offer[0]) for row, offer in offers.items() if len(offer) == 1)
    if not (rows := [row for row, offer in offers.items() if len(offer) > 1]):
        return
    sizes = np.array([len(offers[row]) for row in rows])
    tried = tuple(chain.from_iterable(map(offers.__getitem__, rows)))
    hyps = tuple(map(predictions.__getitem__, np.repeat(rows, sizes).tolist()))
    refs = normalized(tried, rules.normalize)
    if rules.record.arrange:
        hyps = tuple(map(rules.record.arrange, hyps, refs))
    counts = count_texts(
        hyps, refs, rules.segmenter, rules.plain_aligner, rules.options.workers
    ).rows
    ranks = counts[:, :3].sum(axis=1, dtype=np.int64) * len(tried) + np.arange(len(tried))
    best = np.minimum.reduceat(ranks, sizes.cumsum() - sizes) % len(tried)
    yield from zip(rows, map(tried.__getitem__, best.tolist()), strict=True)
