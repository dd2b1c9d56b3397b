"""One long prediction against references that branch, one after another."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from tibwer.alignment.general import steps
from tibwer.alignment.general.aligner import GeneralAligner
from tibwer.metrics.references.choosing import parse_rows
from tibwer.metrics.references.encoding import encode
from tibwer.metrics.references.lattice import tree_parts
from tibwer.metrics.references.rules import Rules
from tibwer.metrics.references.spellings import with_equivalents
from tibwer.model.inputs.rows import Rows
from tibwer.text.markup.cuts import regroup


def entries(
    prediction: Sequence[str], references: Rows, rules: Rules
) -> tuple[NDArray[np.int64], ...]:
    """What precedes each reference, and the end, on the best path: steps, and predicted units
    without the insertions at that place and with them. The prediction is normalised, in blocks.
    """
    trees = with_equivalents(parse_rows(references, range(len(references.items)), rules), rules)
    parts = [tree_parts(regroup(trees[text], rules.cuts), rules) for text in references.items]
    units = encode(prediction, parts, rules).units
    starts = units.offsets[len(prediction) :]
    pair = units._replace(offsets=np.array([0, starts[0], starts[-1]]))
    kind, step, _ = GeneralAligner(backend=rules.options.backend).trace(pair).moves.T
    so_far = np.append(0, np.cumsum(~np.isin(kind, [steps.DELETION, steps.OMISSION])))
    order, starts = 2 * step.astype(np.int64) + (kind != steps.INSERTION), starts - starts[0]
    return starts, *(so_far[order.searchsorted(2 * starts + late)] for late in (0, 1))
