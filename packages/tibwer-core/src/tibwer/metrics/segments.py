"""Scoring sentences that are already tokens, and so need neither normalising nor segmenting."""

from collections.abc import Hashable, Iterable, Mapping
from functools import partial
from itertools import compress
from typing import Any, TypeAlias, Unpack

import numpy as np

from tibwer.alignment.backends import Aligner, Backend, make_aligner
from tibwer.alignment.general.aligner import GeneralAligner
from tibwer.metrics.options import Detail, Options, ScoringOptions
from tibwer.metrics.results import Counted, announce, make_result
from tibwer.metrics.threads import map_batches
from tibwer.model.errors import check_options
from tibwer.model.inputs.rows import Rows, pair_rows
from tibwer.model.inputs.tokens import as_segments
from tibwer.model.result import Result
from tibwer.text.units import number_tokens

Segments: TypeAlias = Iterable[Iterable[Hashable] | None] | Mapping[Any, Iterable[Hashable] | None]

_PER_BATCH = 1024
_OPTIONS = ("costs", "tie_break", "empty_references", "cap", "workers")


def score_segments(
    prediction_segments: Segments,
    reference_segments: Segments,
    unit: str = "wer",
    backend: Backend = "auto",
    detail: Detail = "full",
    **options: Unpack[ScoringOptions],
) -> Result:
    """Score sentences that are already tokens or ids. None on either side skips a sentence.

    >>> score_segments([["བོད་ཡིག", "སློབ"]], [["བོད་ཡིག", "སྦྱོང"]])["micro_wer"]
    0.5
    """
    check_options(options, _OPTIONS, "score_segments")
    chosen = Options(backend=backend, detail=detail, **options)
    settings = chosen.settings(unit, f"segments({unit})")
    names = ("prediction_segments", "reference_segments")
    left, right = pair_rows(prediction_segments, reference_segments, names)
    left.items, right.items = _checked(left), _checked(right)
    kept = [None not in pair for pair in zip(left.items, right.items, strict=True)]
    hyps, refs = (tuple(compress(side.items, kept)) for side in (left, right))

    def count(aligner: Aligner, batch: slice) -> Counted:
        units = number_tokens(hyps[batch] + refs[batch])
        if chosen.weighs:
            general = GeneralAligner(chosen.costs, chosen.tie_break, backend)
            return Counted(general.trace(units).counts())
        return Counted(aligner.count(units.ids, units.offsets))

    batches = [slice(k, k + _PER_BATCH) for k in range(0, max(1, len(refs)), _PER_BATCH)]
    aligner = partial(make_aligner, backend, chosen.tie_break)
    counted = Counted.join(map_batches(count, batches, aligner, chosen.workers))
    result = make_result(counted, np.array(kept, bool), right, settings, detail == "full")
    return announce(result, right)


def _checked(rows: Rows) -> tuple[Any, ...]:
    return tuple(
        None if tokens is None else as_segments(tokens, rows.label(index))
        for index, tokens in enumerate(rows.items)
    )
