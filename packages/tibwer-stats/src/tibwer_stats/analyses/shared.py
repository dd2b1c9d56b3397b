"""What the analyses share: finding units among all those of a corpus, and showing them."""

from operator import ne

import numpy as np
from numpy.typing import NDArray

import tibwer
from tibwer.extend import spell_out
from tibwer_stats.diagnostics.frequent import INSERTION
from tibwer_stats.rendering.tables import Column


def rows_of(tokens: tibwer.Tokens) -> NDArray[np.intp]:
    """The sentence of each unit."""
    return np.repeat(np.arange(len(tokens)), np.diff(tokens.offsets))


def edit_of_unit(edits: tibwer.Edits) -> NDArray[np.intp]:
    """For each unit of the references, the edit that got it wrong, or -1 if it was right."""
    wrong = np.flatnonzero(edits.op != INSERTION)
    found = np.full(len(edits.references.ids), -1)
    found[edits.references.offsets[edits.sentence[wrong]] + edits.ref_index[wrong]] = wrong
    return found


def counterparts(ours: tibwer.Tokens, theirs: tibwer.Tokens) -> NDArray[np.int64]:
    """For each unit of one system's references, its index among another's, or -1.

    The two differ only where the systems chose different alternatives.
    """
    starts, sizes = theirs.offsets[:-1], np.diff(ours.offsets)
    found: NDArray[np.int64] = np.arange(len(ours.ids)) + np.repeat(
        starts - ours.offsets[:-1], sizes
    )
    if np.array_equal(ours.offsets, theirs.offsets) and ours.normalized == theirs.normalized:
        return found
    reworded = np.fromiter(map(ne, ours.normalized, theirs.normalized), bool, len(ours))
    for row in np.flatnonzero(reworded | (sizes != np.diff(theirs.offsets))).tolist():
        edits = tibwer.align(ours[row], theirs[row])
        here = np.delete(np.arange(sizes[row]), [e.ref_index for e in edits if e.op != "I"])
        there = np.delete(np.arange(len(theirs[row])), [e.hyp_index for e in edits if e.op != "D"])
        found[ours.of(row)] = -1
        found[ours.offsets[row] + here] = starts[row] + there
    return found


def change(before: str | None, after: str | None) -> str:
    return f"{spell_out(before or '')}→{spell_out(after or '')}"


def plain(heading: str, key: str | None = None) -> Column:
    return Column(heading, lambda row: _text(row[key or heading], ""), "left")


def number(heading: str, key: str | None = None, spec: str = "") -> Column:
    return Column(heading, lambda row: _text(row[key or heading], spec))


def rate(heading: str, key: str | None = None) -> Column:
    return number(heading, key, ".4f")._replace(fraction=True)


def _text(value: object, spec: str) -> str:
    return "" if value is None else format(value, spec)
