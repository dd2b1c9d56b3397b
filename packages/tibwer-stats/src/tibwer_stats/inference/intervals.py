"""How far one system's rate could be from its rate on more data of the same kind."""

import math
import reprlib
from collections.abc import Mapping, Sequence
from typing import TypeVar

from tibwer.extend import warn
from tibwer_stats.resampling.bounds import CENTRAL_95, Bounds
from tibwer_stats.resampling.caveats import too_few
from tibwer_stats.resampling.trial import Interval, Plan, Trial
from tibwer_stats.samples.labels import Labels
from tibwer_stats.samples.sample import pair_scores
from tibwer_stats.samples.scores import Scored, Statistic, read_scores

Name = TypeVar("Name")


def bootstrap_ci(
    scores: Scored,
    n_iterations: int = 10000,
    percentiles: Bounds = CENTRAL_95,
    seed: int | None = 42,
    statistic: Statistic = "macro",
    chunk_size: int = 500,
    *,
    groups: Labels | None = None,
    interval: Interval = "auto",
) -> tuple[float, float, float]:
    """A rate and the ends of its interval, from a result or a list of per-sentence rates.

    `groups` labels each sentence with its speaker, recording or book, which then count as one
    draw each, and "auto" is then the jackknife and not the percentile bootstrap. One sentence has
    nan for its ends. `chunk_size` limits memory and never changes the draws.

    >>> bootstrap_ci([0.0, 0.25, 0.5, 0.25] * 4)
    (0.25, 0.171875, 0.328125)
    """
    plan = Plan(n_iterations, seed, interval, percentiles, chunk_size)
    paired = pair_scores([read_scores(scores, "scores", statistic)], groups)
    if not paired.sentences.has_rates:
        return math.nan, math.nan, math.nan
    for caveat in too_few(paired, plan):
        warn(caveat)
    trial = Trial(paired, plan)
    return float(trial.rates[0]), *trial.bounds(0)


def cis_overlap(ci_a: Sequence[float], ci_b: Sequence[float]) -> bool:
    """Whether two (low, high) intervals meet. An undefined interval meets every other.

    >>> cis_overlap((0.1, 0.2), (0.2, 0.3))
    True
    """
    (low_a, high_a), (low_b, high_b) = _ends(ci_a, "ci_a", 2), _ends(ci_b, "ci_b", 2)
    return not (high_a < low_b or high_b < low_a)


def significance_matrix(system_cis: Mapping[Name, Sequence[float]]) -> dict[Name, dict[Name, bool]]:
    """For each two systems, whether their (rate, low, high) intervals miss each other.

    This ignores that the systems saw the same sentences, so `rank` finds more differences.

    >>> significance_matrix({"a": (0.1, 0.0, 0.2), "b": (0.4, 0.3, 0.5)})["a"]
    {'a': False, 'b': True}
    """
    if not isinstance(system_cis, Mapping):
        raise TypeError(
            f"system_cis must map names to (rate, low, high), not {reprlib.repr(system_cis)}"
        )
    ends = {name: _ends(ci, f"system_cis[{name!r}]", 3) for name, ci in system_cis.items()}
    return {a: {b: not cis_overlap(ends[a], ends[b]) for b in ends} for a in ends}


def _ends(interval: Sequence[float], name: str, length: int) -> Bounds:
    try:
        *rate, low, high = map(float, interval)
        valid = len(rate) + 2 == length and not low > high
    except (TypeError, ValueError):
        valid = False
    if not valid:
        shape = "(low, high)" if length == 2 else "(rate, low, high)"
        raise ValueError(f"{name} must be {shape}, with low <= high, not {reprlib.repr(interval)}")
    return low, high
