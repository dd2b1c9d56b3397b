"""Whether two systems differ."""

from typing import Any

from tibwer.extend import check_choice, warn
from tibwer_stats.resampling.bounds import CENTRAL_95, Bounds
from tibwer_stats.resampling.caveats import lack_of_power, too_few
from tibwer_stats.resampling.evidence import level_of
from tibwer_stats.resampling.trial import Interval, Method, Plan, Trial
from tibwer_stats.samples.labels import Labels
from tibwer_stats.samples.sample import pair_scores
from tibwer_stats.samples.scores import Scored, Statistic, read_scores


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
    interval: Interval = "auto",
) -> dict[str, Any]:
    """Paired tests of two systems on the same references. A negative `delta` means a is better.

    `significant` needs every test that ran to agree, at the level that `percentiles` implies.
    `groups` labels each sentence with its speaker, recording or book, which are then resampled
    and swapped whole.

    >>> import tibwer
    >>> references = ["ཀ་ཁ་ག་ང"] * 10
    >>> a, b = tibwer.ser(references, references), tibwer.ser(["ཀ་ཁ་ག"] * 10, references)
    >>> comparison = compare(a, b)
    >>> comparison["delta"], comparison["significant"]
    (-0.25, True)
    """
    check_choice("method", method, Method)
    plan = Plan(n_iterations, seed, interval, percentiles, chunk_size)
    a, b = (
        read_scores(result_a, "result_a", statistic),
        read_scores(result_b, "result_b", statistic),
    )
    paired = pair_scores([a, b], groups)
    if not paired.sentences.has_rates:
        raise ValueError("no sentence was scored by both systems; check for empty references")
    level = level_of(percentiles)
    caveats = too_few(paired, plan) if method != "permutation" else []
    caveats += lack_of_power(paired, n_iterations, 1, level) if method != "bootstrap" else []
    for caveat in caveats:
        warn(caveat)
    trial = Trial(paired, plan, differences_only=True)
    (rate_a, rate_b), evidence = trial.rates.tolist(), trial.test(0, 1, method)
    return {
        "rate_a": rate_a,
        "rate_b": rate_b,
        "delta": rate_a - rate_b,
        "statistic": statistic,
        "n_paired": len(paired.rows),
        "n_dropped": paired.total - len(paired.rows),
        **evidence._asdict(),
        "significant": evidence.significant(level),
    }
