"""From the two arguments of a call to pairs that are ready to align."""

from dataclasses import replace
from itertools import compress
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tibwer.metrics.references.choosing import choose_readings
from tibwer.metrics.references.rules import Rules
from tibwer.metrics.tokenizing import normalized
from tibwer.model.inputs.rows import Rows, pair_rows
from tibwer.model.inputs.texts import Texts, checked_texts
from tibwer.text.markup.any_of import AnyOf
from tibwer.text.remembered import remembering

Sides = tuple[tuple[str, ...], tuple[str, ...]]


class Pairs(NamedTuple):
    given: Sides
    """With the reading that was chosen in place of each reference that branches."""
    normalized: Sides
    kept: NDArray[np.bool_] | None
    """Which pairs the segmenter accepts, if not all."""
    screened: Sides
    """Those pairs, normalised."""
    references: Rows
    """With all their branches, so that two systems' results are known to have the same ones."""
    several: bool
    """Whether any came from `any_of`."""
    rules: Rules


def prepare(predictions: Texts, references: Texts, rules: Rules) -> Pairs:
    left, right = pair_rows(predictions, references, ("predictions", "references"))
    given = checked_texts(left), checked_texts(right)
    hyps, refs = (
        normalized(given[0], rules.normalize_prediction),
        normalized(given[1], rules.normalize),
    )
    kept, whole, several = rules.segmenter.screen(hyps, refs), refs, False
    if rows := rules.branching(given[1]):
        # A reading is segmented to be chosen, and again to be scored.
        if (segmenter := remembering(rules.segmenter)) is not rules.segmenter:
            rules = replace(rules, segmenter=segmenter)
        if several := AnyOf in map(type, given[1]):
            whole = tuple(map(_with_all_options, given[1], refs))
        given = given[0], choose_readings(hyps, right, rows, kept, rules)
        refs = normalized(given[1], rules.normalize)
    right.items = whole
    if rules.record.arrange:
        hyps = tuple(map(rules.record.arrange, hyps, refs))
        given = hyps, given[1]
    screened = hyps, refs
    if kept is not None:
        kept = np.asarray(kept, bool)
        screened = tuple(compress(hyps, kept.tolist())), tuple(compress(refs, kept.tolist()))
    return Pairs(given, (hyps, refs), kept, screened, right, several, rules)


def _with_all_options(given: str, normalized: str) -> str:
    return "\x1e".join(given.options) if isinstance(given, AnyOf) else normalized
