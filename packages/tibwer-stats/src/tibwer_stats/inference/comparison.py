"""Whether two systems differ."""

from typing import Any, Literal

import numpy as np

import tibwer
from tibwer_stats.resampling.bounds import CENTRAL_95, Bounds, check_percentiles
from tibwer_stats.resampling.caveats import few_groups, lack_of_power
from tibwer_stats.resampling.draws import Draws
from tibwer_stats.resampling.evidence import level_of, tolerance, weigh
from tibwer_stats.samples.labels import Labels
from tibwer_stats.samples.sample import pair_scores
from tibwer_stats.samples.scores import Scored, Statistic, read_scores

Method = Literal["both", "bootstrap", "permutation"]


def compare(
    result_a: Scored,
    result_b: Scored,
    n_iterations: int = 10000,
    seed: int | None = 42,
    statistic: Statistic = "macro",
    percentiles: Bounds = CENTRAL_95,
    method: Method = "both",
    chunk_size: int = 500,
    *,
    groups: Labels | None = None,
) -> dict[str, Any]:
    """Paired tests of two systems on the same references. A negative `delta` means a is better.

    `significant` needs every test that ran to agree, at the level that `percentiles` implies.
    `groups` labels each sentence with its speaker, recording or book, which are then resampled
    and swapped whole.

    >>> references = ["ཀ་ཁ་ག་ང"] * 8
    >>> a, b = tibwer.ser(references, references), tibwer.ser(["ཀ་ཁ་ག"] * 8, references)
    >>> comparison = compare(a, b)
    >>> comparison["delta"], comparison["significant"]
    (-0.25, True)
    """
    tibwer.check_choice("method", method, Method)
    check_percentiles(percentiles)
    draws = Draws(n_iterations, seed, chunk_size)
    a, b = (
        read_scores(result_a, "result_a", statistic),
        read_scores(result_b, "result_b", statistic),
    )
    paired = pair_scores([a, b], groups)
    if not paired.sentences.weights.any():
        raise ValueError("no sentence was scored by both systems; check for empty references")
    rate_a, rate_b = paired.sentences.rates.tolist()
    sample, level = paired.sample(), level_of(percentiles)
    # One row of differences repeats itself far more than two rows of scores, so it draws faster.
    differences = sample._replace(values=-np.diff(sample.values, axis=0))
    resampled = swapped = None
    caveats = []
    if method != "permutation":
        (resampled,) = draws.resample(differences)
        caveats += few_groups(paired)
    if method != "bootstrap":
        (swapped,) = draws.swap(differences)
        caveats += lack_of_power(paired, n_iterations, 1, level)
    for caveat in caveats:
        tibwer.warn(caveat)
    evidence = weigh(rate_a - rate_b, resampled, swapped, tolerance(sample), percentiles)
    return {
        "rate_a": rate_a,
        "rate_b": rate_b,
        "delta": rate_a - rate_b,
        "statistic": statistic,
        "n_paired": len(paired.rows),
        "n_dropped": paired.total - len(paired.rows),
        **evidence._asdict(),
        "significant": sample.has_spread and evidence.significant(level),
    }
