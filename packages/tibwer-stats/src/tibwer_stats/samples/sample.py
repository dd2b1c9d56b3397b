"""The one form that all statistics work on."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from tibwer_stats.samples.labels import Labels, number_groups
from tibwer_stats.samples.numbers import Floats, Indices
from tibwer_stats.samples.pairing import check_pairing, keep_empty_branches, shared_rows
from tibwer_stats.samples.scores import Scored, Scores, Statistic, how_much_known, read_scores


class Sample(NamedTuple):
    """A row of `values` per system, and a column per independent draw: a sentence or a cluster."""

    values: Floats
    weights: Floats
    """One row for all, or a row per system where alternatives give each its own lengths."""

    @property
    def size(self) -> int:
        return int(self.weights.shape[1])

    @property
    def rates(self) -> Floats:
        return ratio(self.values.sum(axis=1), self.weights.sum(axis=1))

    @property
    def has_rates(self) -> bool:
        return bool(self.weights.any(axis=1).all())

    @property
    def has_spread(self) -> bool:
        """Whether resampling can say anything. One sentence or cluster only ever draws itself."""
        return self.size > 1 and self.has_rates

    def of(self, systems: Sequence[int]) -> "Sample":
        weights = self.weights if len(self.weights) == 1 else self.weights[systems]
        return Sample(self.values[systems], weights)


class Paired(NamedTuple):
    """The sentences that every system scored."""

    sentences: Sample
    rows: Indices
    """Where each stood in the input."""
    clusters: Indices | None
    total: int
    """The number of sentences in the input."""
    title: str
    """The name of the rate, such as "strict WER"."""
    caveats: tuple[str, ...] = ()

    @property
    def kind(self) -> str:
        """What is drawn, in words."""
        return "sentences" if self.clusters is None else "groups"

    @property
    def size(self) -> int:
        """How many of that kind there are."""
        if self.clusters is None:
            return len(self.rows)
        return int(np.count_nonzero(np.bincount(self.clusters)))

    @property
    def extent(self) -> str:
        """Its size, in words."""
        sentences = f"{len(self.rows)} sentence{'s' * (len(self.rows) != 1)}"
        return sentences + ("" if self.clusters is None else f" in {self.size} groups")

    def select(self, chosen: Indices) -> "Paired":
        values, weights = self.sentences
        return self._replace(
            sentences=Sample(values[:, chosen], weights[:, chosen]),
            rows=self.rows[chosen],
            clusters=None if self.clusters is None else self.clusters[chosen],
        )

    def sample(self) -> Sample:
        """The sentences, or their sums over each cluster."""
        if self.clusters is None:
            return self.sentences
        codes = np.unique(self.clusters, return_inverse=True)[1]
        values, weights = self.sentences
        sums = np.array([np.bincount(codes, row) for row in (*values, *weights)], np.float64)
        return Sample(*np.split(sums, [len(values)]))


def pair_scores(systems: Sequence[Scores], groups: Labels | None) -> Paired:
    check_pairing(systems)
    systems = keep_empty_branches(systems)
    total = len(systems[0].values)
    rows = np.flatnonzero(shared_rows(systems))
    clusters = number_groups(groups, total)
    if clusters is not None:
        clusters = clusters[rows]
        if len(rows) and clusters.min() == clusters.max():
            raise ValueError(
                "every scored sentence is in a single group, which leaves nothing to resample; "
                "give at least two groups, or none"
            )
    weights = np.array([s.weights[rows] for s in systems])
    shared = (weights == weights[0]).all()
    sentences = Sample(
        np.array([s.values[rows] for s in systems]), weights[: 1 if shared else None]
    )
    return Paired(sentences, rows, clusters, total, max(systems, key=how_much_known).title)


def read_systems(
    results: Mapping[Any, Scored], name: str, statistic: Statistic, groups: Labels | None
) -> Paired:
    """Named systems on common ground, with a caveat if that costs any of them a sentence."""
    if not isinstance(results, Mapping) or is_one_result(results):
        raise TypeError(f"{name} must map each system's name to its result, as in {{'a': result}}")
    if not results:
        raise ValueError(f"{name} is empty; pass at least one system")
    systems = [read_scores(value, f"{name}[{key!r}]", statistic) for key, value in results.items()]
    paired = pair_scores(systems, groups)
    scored_by_any = np.count_nonzero(~np.isnan([system.values for system in systems]).all(axis=0))
    if lost := scored_by_any - len(paired.rows):
        caveat = (
            f"{lost} sentence(s) that only some systems scored are left out for all of them, "
            "so these rates may differ from each system's own"
        )
        return paired._replace(caveats=(caveat,))
    return paired


def is_one_result(value: object) -> bool:
    return not isinstance(value, Mapping) or "per_utterance" in value


def ratio(values: Floats, weights: Floats | float) -> Floats:
    """A rate, or nan where there are no reference units."""
    return values / np.where(weights == 0, np.nan, weights)
