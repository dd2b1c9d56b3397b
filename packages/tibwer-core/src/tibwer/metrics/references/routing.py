"""Sending each pair to the aligner that it needs. The plain one is several times faster."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from tibwer.metrics.batches import Traced, count_texts, trace_texts
from tibwer.metrics.places import find_spans
from tibwer.metrics.references import general
from tibwer.metrics.references.rules import Rules
from tibwer.metrics.results import Counted
from tibwer.model.errors import InputError
from tibwer.text.markup._scan import rows_with


def count(predictions: tuple[str, ...], references: tuple[str, ...], rules: Rules) -> Counted:
    """Align normalised texts. Each reference is one reading."""
    plain = rules.segmenter, rules.plain_aligner, rules.options.workers
    if not (rows := _general_rows(references, rules)):
        return count_texts(predictions, references, *plain)
    others = np.delete(np.arange(len(references)), rows).tolist()
    first, second = (
        [tuple(map(texts.__getitem__, part)) for texts in (predictions, references)]
        for part in (rows, others)
    )
    counts, failed, notes = Counted.join(
        [general.count(first[0], first[1], rules), count_texts(second[0], second[1], *plain)]
    )
    order = np.argsort([*rows, *others])
    return Counted(counts[order], None if failed is None else failed[order], notes)


def trace(
    predictions: tuple[str, ...], references: tuple[str, ...], rules: Rules
) -> tuple[Traced, general.Find, general.Find]:
    """As `count`, with the edits and with how to find the spans of each side."""
    if _general_rows(references, rules):
        return general.trace(predictions, references, rules)
    plain = rules.segmenter, rules.plain_aligner, rules.options.workers
    find = partial(find_spans, rules.segmenter)
    return trace_texts(predictions, references, *plain), find, find


def _general_rows(references: tuple[str, ...], rules: Rules) -> Sequence[int]:
    options, record = rules.options, rules.record
    signed = rows_with(tuple(references), "(*", None) if rules.has_signs else []
    if record.arrange and (signed or options.costs != "unit"):
        raise InputError(
            f"{record.name} ignores order, and so has no optional units, wildcards or sclite's "
            "costs; choose another metric"
        )
    # Likeness cannot tell one pair of characters from another.
    weighs = options.weighs and (record.name != "cer" or options.costs != "unit")
    return range(len(references)) if weighs else signed
