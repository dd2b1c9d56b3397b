"""Cutting one long prediction where its references are cut."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Sequence
from itertools import accumulate, pairwise
from typing import Unpack

import numpy as np
from numpy.typing import NDArray

from tibwer.alignment.aligner import trace_long
from tibwer.alignment.oracle import DELETION, INSERTION
from tibwer.model.arguments import Argument, Reference, as_argument
from tibwer.model.errors import InputError
from tibwer.model.tokens import Spans, Tokens
from tibwer.scoring.metrics import Metric
from tibwer.scoring.options import ScorerOptions
from tibwer.scoring.plan import Plan
from tibwer.scoring.readings import entries
from tibwer.scoring.scorer import Scorer, scorer_of
from tibwer.text.segmenters import Segmenter, Syllables

# Within the limit of one text, and ending between units if at all possible.
_BLOCK = re.compile(r"(?s).{1,1000000}(?:\Z|\s)|.{1,1000000}་|.{1,1000000}")
_PAUSE = re.compile(r"(?s).*[\s།]")


def split_like(
    prediction: str,
    references: Iterable[Reference],
    metric: Metric | Segmenter = "ser",
    **options: Unpack[ScorerOptions],
) -> list[str]:
    """Cut a prediction in one piece per reference. The pieces join to the prediction.

    It is aligned with all the references in a row, so the pieces have as many edits in all as that
    one alignment. `options` are those of `Scorer`: give the ones that the pieces are scored with.

    >>> split_like("བོད་ཡིག་སློབ། དཀའ་མོ་འདུག", ["བོད་ཡིག", "སློབ་སྦྱོང་།", "དཀའ་མོ་མི་འདུག"])
    ['བོད་ཡིག་', 'སློབ། ', 'དཀའ་མོ་འདུག']
    """
    if not isinstance(prediction, str):
        raise TypeError(f"prediction must be one string, not {type(prediction).__name__}; join it")
    if not (texts := as_argument(references, "references")).references():
        raise InputError("references is empty; give at least one, to hold the prediction")
    breaks = [match.end() for match in re.finditer("\n", prediction)]
    cuts = find_cuts(prediction, breaks, texts, Scorer(metric, **options))
    return [prediction[start:end] for start, end in pairwise(cuts)]


def find_cuts(
    prediction: str, breaks: Sequence[int], references: Argument, scorer: Scorer
) -> list[int]:
    """Where each reference's piece starts, then the end. `breaks` are the prediction's own cuts."""
    if scorer._plan.record.contextual:
        # Cutting by such words would charge even a faultless transcript, so syllables cut for them.
        scorer = scorer_of(Plan(Syllables(), scorer._plan.options))
    blocks = _BLOCK.findall(prediction)
    hyp = scorer.tokens(blocks, "prediction")
    starts = np.fromiter(accumulate(map(len, blocks), initial=0), np.int64)
    spans = hyp.spans + np.repeat(starts[:-1], np.diff(hyp.offsets))[:, None]
    offsets, earliest, latest = _entries(hyp, references, scorer)
    cuts = [0]
    # A reference without units may go unscored, so it is given nothing.
    for at, low, high in zip(*(a[1:-1].tolist() for a in (offsets, earliest, latest)), strict=True):
        if at == 0:
            cuts.append(0)
        elif at == offsets[-1]:
            cuts.append(len(prediction))
        else:
            cuts.append(max(cuts[-1], _choose_cut(prediction, breaks, spans, low, high)))
    return [*cuts, len(prediction)]


def _entries(hyp: Tokens, references: Argument, scorer: Scorer) -> tuple[NDArray[np.int64], ...]:
    """Align the prediction with all the references in a row.

    Gives what precedes each reference, and the end: the reference units, the predicted units
    without the insertions at that place, and the predicted units with them.
    """
    if scorer._plan.branching(references):
        return entries(scorer._plan, hyp.normalized, references)
    ref, aligner = scorer.tokens(references.items), scorer._plan.new_aligner()
    numbers = {unit: id for id, unit in enumerate(ref.units)}
    renumbered = np.array([numbers.get(unit, len(numbers)) for unit in hyp.units], np.uint32)
    op, at, _ = trace_long(aligner, renumbered[hyp.ids], ref.ids.view(np.uint32)).T
    kept, inserted = ref.offsets - at[op == DELETION].searchsorted(ref.offsets), at[op == INSERTION]
    return ref.offsets, *(kept + inserted.searchsorted(ref.offsets, s) for s in ("left", "right"))


def _choose_cut(text: str, breaks: Sequence[int], spans: Spans, low: int, high: int) -> int:
    """The most natural cut from before unit `low` to before `high`, where all cost the same."""
    first = int(spans[low - 1, 1]) if low else 0
    last = int(spans[high, 0]) if high < len(spans) else len(text)
    own = breaks[k - 1] if (k := bisect_right(breaks, last)) else -1
    if own >= first and not any(start < own < end for start, end in spans[low:high].tolist()):
        return own
    if low < high and (pause := _PAUSE.match(text, first, last)):
        # On to the next unit, so as not to cut something that normalisation removes.
        following = low + int(spans[low:high, 0].searchsorted(pause.end()))
        return int(spans[following, 0]) if following < high else last
    return last
