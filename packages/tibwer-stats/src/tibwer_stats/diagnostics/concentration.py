"""Whether errors are spread over the corpus, or sit in a few sentences."""

import math

import numpy as np

from tibwer_stats.samples.numbers import Floats
from tibwer_stats.samples.scores import Scored, read_rates


def gini(values: Scored) -> float:
    """The Gini coefficient: 0 if all values are equal, near 1 if one holds the whole sum.

    nan is passed over. The coefficient of fewer than two values, or of zeros, is nan.

    >>> gini([0, 0, 0, 1])
    0.75
    """
    ordered = _ascending(values, "values")
    n, total = len(ordered), float(ordered.sum())
    if n < 2 or not total:
        return math.nan
    return max(0.0, 2 * float((np.arange(1, n + 1) * ordered).sum()) / (n * total) - (n + 1) / n)


def concentration(per_utterance: Scored) -> dict[str, float]:
    """The share of clean sentences, the 90th percentile, and the worst tenth's share of the sum.

    `gini` is taken over the sentences that have errors.

    >>> concentration([0, 0, 0.25, 0.75])["worst_decile_share"]
    0.75
    """
    rates = _ascending(per_utterance, "per_utterance")
    n = len(rates)
    worst = rates[::-1][: max(1, round(0.1 * n))]
    return {
        "zero_error_share": share(int((rates == 0).sum()), n),
        "p90": float(np.percentile(rates, 90)) if n else math.nan,
        "worst_decile_share": share(float(worst.sum()), float(rates.sum())),
        "gini": gini(rates[rates > 0]),
        "num_sentences": n,
    }


def share(part: float, whole: float) -> float:
    return part / whole if whole else math.nan


def _ascending(source: Scored, name: str) -> Floats:
    values = read_rates(source, name)
    if len(negative := np.flatnonzero(values < 0)):
        raise ValueError(
            f"{name}[{negative[0]}] is {values[negative[0]]}; values must not be negative"
        )
    return np.sort(values[~np.isnan(values)])
