"""Many systems in order, and which of their differences are real."""

from collections.abc import Mapping
from itertools import combinations
from typing import Any

import numpy as np

import tibwer
from tibwer_stats.rendering.tables import Column, Record, Table, interval_cell, rate_name
from tibwer_stats.resampling.bounds import percentile_bounds
from tibwer_stats.resampling.draws import Draws
from tibwer_stats.resampling.evidence import holm, lack_of_power, level_of, tolerance, weigh
from tibwer_stats.samples.labels import Labels, plain
from tibwer_stats.samples.numbers import Floats
from tibwer_stats.samples.sample import Sample, read_systems
from tibwer_stats.samples.scores import Scored, Statistic


class Ranking(Table):
    """What `rank` returns: a record per system, best first. The constructor is not public."""

    caveats: list[str]
    """What a reader should be told beside the table. Each was also issued as a warning."""

    def __init__(
        self, systems: list[Record], pairs: list[Record], rate: str, note: str, caveats: list[str]
    ) -> None:
        columns = [
            Column("rank", lambda row: str(row["rank"])),
            Column("system", lambda row: str(row["system"]), "left"),
            Column(rate, lambda row: f"{row['rate']:.4f}"),
            Column("95% CI", interval_cell),
            Column("vs best", lambda row: _beside_best(row, f"{row['delta']:+.4f}")),
            Column("p (Holm)", lambda row: _beside_best(row, f"{row['p_holm'] or 0:.4f}")),
            Column("verdict", _verdict, "left"),
        ]
        super().__init__(systems, columns if pairs else columns[1:4], note)
        self._pairs, self.caveats = pairs, caveats

    def comparisons(self) -> list[Record]:
        """A JSON-safe dict per pair. `system_a` ranks above `system_b`; `delta` is a minus b."""
        return [dict(pair) for pair in self._pairs]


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
    called different is at most 5%. All systems share one set of resamples.

    >>> ranking = rank({"old": [0.5, 0.75] * 4, "new": [0.25, 0.5] * 4})
    >>> [(row["system"], row["tied_with_best"]) for row in ranking.records()]
    [('new', True), ('old', False)]
    """
    draws = Draws(n_iterations, seed)
    corpus = read_systems(results, "results", statistic, groups)
    if not corpus.sentences.weights.any():
        raise ValueError("no sentence was scored by every system; check for empty references")
    sample, rates = corpus.sample(), corpus.sentences.rates
    rounding = tolerance(sample)
    places = 1 + (rates[:, None] - rates > rounding).sum(axis=1)
    order = np.argsort(places, kind="stable")
    names = [plain(name) for name in results]
    names, rates = [names[k] for k in order], rates[order]
    sample = sample._replace(values=sample.values[order])
    resampled = draws.resample(sample)
    pairs = _test_pairs(names, rates, sample, resampled, draws) if len(names) > 1 else []
    powerless = lack_of_power(sample.size, corpus.kind, n_iterations, len(pairs), level_of())
    for caveat in powerless:
        tibwer.warn(caveat)

    systems = []
    for k, name in enumerate(names):
        low, high = percentile_bounds(resampled[k]) if sample.has_spread else (None, None)
        against_best = pairs[k - 1] if k else {}
        systems.append(
            {
                "rank": int(places[order[k]]),
                "system": name,
                "rate": float(rates[k]),
                "ci_low": low,
                "ci_high": high,
                "delta": max(0.0, float(rates[k] - rates[0])),
                "p_holm": against_best.get("p_holm"),
                "tied_with_best": not against_best.get("significant"),
            }
        )
    note = f"{corpus.describe()}; {n_iterations} resamples, seed {seed}."
    if len(pairs) > 1:
        note += f" Permutation tests, with Holm's correction over {len(pairs)} pairs."
    return Ranking(
        systems, pairs, f"{statistic} {rate_name(corpus.unit)}", note, [*corpus.caveats, *powerless]
    )


def _test_pairs(
    names: list[Any], rates: Floats, sample: Sample, resampled: Floats, draws: Draws
) -> list[Record]:
    """Every pair, starting with those of the first system."""
    swapped, rounding = draws.swap(sample), tolerance(sample)
    pairs = list(combinations(range(len(names)), 2))
    found = [
        weigh(rates[a] - rates[b], resampled[a] - resampled[b], swapped[a] - swapped[b], rounding)
        for a, b in pairs
    ]
    adjusted = holm(np.array([evidence.p_permutation for evidence in found])).tolist()
    records = []
    for (a, b), evidence, p_holm in zip(pairs, found, adjusted, strict=True):
        low, high = evidence.ci if evidence.ci and sample.has_spread else (None, None)
        records.append(
            {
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
        )
    return records


def _beside_best(row: Record, cell: str) -> str:
    return "" if row["p_holm"] is None else cell


def _verdict(row: Record) -> str:
    if row["p_holm"] is None:
        return "best"
    return "not separable" if row["tied_with_best"] else "worse"
