"""Many systems in order, and which of their differences are real."""

from collections.abc import Mapping
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np

import tibwer
from tibwer_stats.rendering.cells import Record
from tibwer_stats.rendering.layouts import Ranking
from tibwer_stats.resampling.bounds import percentile_bounds
from tibwer_stats.resampling.caveats import few_groups, lack_of_power, unsettled_verdicts
from tibwer_stats.resampling.draws import Draws
from tibwer_stats.resampling.evidence import depends_on_seed, holm, level_of, tolerance, weigh
from tibwer_stats.samples.labels import Labels, plain
from tibwer_stats.samples.numbers import Floats
from tibwer_stats.samples.sample import Sample, read_systems
from tibwer_stats.samples.scores import Scored, Statistic


class _Test(NamedTuple):
    """What the corrected test says of one pair."""

    record: Record
    unsettled: bool


def rank(
    results: Mapping[Any, Scored],
    groups: Labels | None = None,
    statistic: Statistic = "macro",
    *,
    n_iterations: int = 10000,
    seed: int | None = 42,
) -> Ranking:
    """Order systems by rate, with 95% intervals and a paired test of every two.

    The permutation p-values get Holm's correction, so the chance that any equal systems are
    called different is at most 5%. All systems share one set of resamples. Where several
    share the best rate, a system is worse only if it can be told from each of them.

    >>> ranking = rank({"old": [0.5, 0.75] * 4, "new": [0.25, 0.5] * 4})
    >>> [(row["system"], row["tied_with_best"]) for row in ranking.records()]
    [('new', True), ('old', False)]
    """
    draws = Draws(n_iterations, seed)
    paired = read_systems(results, "results", statistic, groups)
    if not paired.sentences.weights.any():
        raise ValueError("no sentence was scored by every system; check for empty references")
    sample, rates = paired.sample(), paired.sentences.rates
    rounding = tolerance(sample)
    places = 1 + (rates[:, None] - rates > rounding).sum(axis=1)
    order = np.argsort(places, kind="stable")
    names = [plain(name) for name in results]
    names, rates, places = [names[k] for k in order], rates[order], places[order]
    sample = sample._replace(values=sample.values[order])
    resampled = draws.resample(sample)
    tests = _test_pairs(names, rates, sample, resampled, draws) if len(names) > 1 else {}

    best = np.flatnonzero(places == 1).tolist()
    systems, unsettled = [], []
    for k, name in enumerate(names):
        low, high = percentile_bounds(resampled[k]) if sample.has_spread else (None, None)
        against_best = [] if k in best else [tests[first, k] for first in best]
        systems.append(
            {
                "rank": int(places[k]),
                "system": name,
                "rate": float(rates[k]),
                "ci_low": low,
                "ci_high": high,
                "delta": 0.0 if k in best else float(rates[k] - rates.min()),
                "p_holm": max((test.record["p_holm"] for test in against_best), default=None),
                "tied_with_best": k in best
                or not all(t.record["significant"] for t in against_best),
            }
        )
        if _is_unsettled(against_best):
            unsettled.append(name)

    powerless = lack_of_power(paired, n_iterations, len(tests), level_of())
    caveats = [*paired.caveats, *few_groups(paired), *(powerless or unsettled_verdicts(unsettled))]
    for caveat in caveats:
        tibwer.warn(caveat)
    pairs = [test.record for test in tests.values()]
    note = paired.describe(n_iterations, seed)
    return Ranking(systems, pairs, f"{statistic} {paired.title}", note, caveats)


def _test_pairs(
    names: list[Any], rates: Floats, sample: Sample, resampled: Floats, draws: Draws
) -> dict[tuple[int, int], _Test]:
    """Every pair, by the positions of its systems, starting with those of the first."""
    swapped, rounding = draws.swap(sample), tolerance(sample)
    pairs = list(combinations(range(len(names)), 2))
    found = [
        weigh(rates[a] - rates[b], resampled[a] - resampled[b], swapped[a] - swapped[b], rounding)
        for a, b in pairs
    ]
    adjusted = holm(np.array([evidence.p_permutation for evidence in found])).tolist()
    doubts = depends_on_seed(found, swapped.shape[1], level_of())
    tests = {}
    for (a, b), evidence, p_holm, unsettled in zip(pairs, found, adjusted, doubts, strict=True):
        low, high = evidence.ci if evidence.ci and sample.has_spread else (None, None)
        record = {
            "system_a": names[a],
            "system_b": names[b],
            "delta": float(rates[a] - rates[b]),
            "ci_low": low,
            "ci_high": high,
            "p_bootstrap": evidence.p_bootstrap,
            "p_permutation": evidence.p_permutation,
            "p_holm": p_holm,
            "significant": evidence._replace(p_permutation=p_holm).significant(level_of()),
        }
        tests[a, b] = _Test(record, unsettled)
    return tests


def _is_unsettled(against_best: list[_Test]) -> bool:
    """A clear tie with one of the best settles the verdict, whatever the other tests say."""
    could_be_worse = all(test.unsettled or test.record["significant"] for test in against_best)
    return could_be_worse and any(test.unsettled for test in against_best)
