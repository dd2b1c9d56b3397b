"""What the analyses share: finding units among all those of a corpus, and showing them."""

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


def change(before: str | None, after: str | None) -> str:
    return f"{spell_out(before or '')}→{spell_out(after or '')}"


def plain(heading: str, key: str | None = None) -> Column:
    return Column(heading, lambda row: _text(row[key or heading], ""), "left")


def number(heading: str, key: str | None = None, spec: str = "") -> Column:
    return Column(heading, lambda row: _text(row[key or heading], spec))


def _text(value: object, spec: str) -> str:
    return "" if value is None else format(value, spec)
