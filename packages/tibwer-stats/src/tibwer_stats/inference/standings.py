"""Systems in order with their verdicts, in the whole corpus or in each of its slices."""

from collections.abc import Sequence
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np

from tibwer.extend import nearest, option
from tibwer_stats.rendering.cells import Record
from tibwer_stats.resampling.evidence import Evidence, depends_on_seed, holm, level_of
from tibwer_stats.resampling.trial import Plan, Trial
from tibwer_stats.samples.sample import Paired


class Estimate(NamedTuple):
    place: int
    rate: float
    low: float
    high: float


class Test(NamedTuple):
    """What the corrected test says of one pair, where `a` ranks above `b`."""

    a: int
    b: int
    evidence: Evidence
    p_holm: float = 1.0
    unsettled: bool = False

    @property
    def significant(self) -> bool:
        return self.evidence._replace(p_permutation=self.p_holm).significant(level_of())


def find_baseline(names: Sequence[Any], baseline: Any) -> int | None:
    if baseline is not None and baseline not in names:
        known = list(map(str, names))
        raise ValueError(f"{option('baseline', baseline)} is no system; {nearest(baseline, known)}")
    return None if baseline is None else names.index(baseline)


def estimate(trial: Trial) -> list[Estimate]:
    rates = trial.rates.tolist()
    return [Estimate(place, rates[k], *trial.bounds(k)) for k, place in enumerate(_places(trial))]


def in_order(trial: Trial) -> list[int]:
    return sorted(range(len(trial.rates)), key=_places(trial).__getitem__)


def run_tests(trial: Trial, baseline: int | None) -> list[Test]:
    """Every pair, or every pair with the baseline, starting with those of the best."""
    pairs = combinations(in_order(trial), 2)
    return [Test(a, b, trial.test(a, b)) for a, b in pairs if baseline in (None, a, b)]


def correct(tests: list[Test], paired: Paired, plan: Plan) -> list[Test]:
    """Holm's correction over them all."""
    found = [test.evidence for test in tests]
    adjusted = holm(np.array([evidence.p_permutation for evidence in found], float)).tolist()
    doubts = depends_on_seed(found, plan.n_iterations, plan.interval_for(paired) != "jackknife")
    return [
        test._replace(p_holm=p_holm, unsettled=unsettled)
        for test, p_holm, unsettled in zip(tests, adjusted, doubts, strict=True)
    ]


class Standings:
    """Each system is judged against the baseline, or else against all that share the best rate."""

    def __init__(
        self, names: Sequence[Any], figures: list[Estimate], tests: list[Test], baseline: int | None
    ) -> None:
        self._names, self._figures, self._tests, self._baseline = names, figures, tests, baseline
        best = [k for k, figure in enumerate(figures) if figure.place == 1]
        self._rivals = best if baseline is None else [baseline]
        self._against: list[list[Test]] = [[] for _ in names]
        for test in tests:
            for system, rival in ((test.a, test.b), (test.b, test.a)):
                if rival in self._rivals and system not in self._rivals:
                    self._against[system].append(test)

    def systems(self) -> list[Record]:
        return [self._system(k) for k in range(len(self._names))]

    def pairs(self) -> list[Record]:
        return [self._pair(test) for test in self._tests]

    def unsettled(self) -> list[Any]:
        """A clear tie with one of the best settles the verdict, whatever the other tests say."""
        return [
            name
            for name, tests in zip(self._names, self._against, strict=True)
            if any(t.unsettled for t in tests) and all(t.unsettled or t.significant for t in tests)
        ]

    def _system(self, k: int) -> Record:
        (place, rate, low, high), tests = self._figures[k], self._against[k]
        delta = (
            0.0 if k in self._rivals else rate - min(self._figures[r].rate for r in self._rivals)
        )
        if k in self._rivals:
            verdict = "best" if self._baseline is None else "baseline"
        elif not tests:
            verdict = "untested"
        elif all(test.significant for test in tests):
            verdict = "better" if delta < 0 else "worse"
        else:
            verdict = "not separable"
        return {
            "rank": place,
            "system": self._names[k],
            "rate": rate,
            "ci_low": low,
            "ci_high": high,
            "delta": delta,
            "p_holm": max((test.p_holm for test in tests), default=None),
            "tied_with_best": verdict != "worse" if self._baseline is None else None,
            "verdict": verdict,
        }

    def _pair(self, test: Test) -> Record:
        ci, p_bootstrap, p_permutation = test.evidence
        low, high = ci if ci and not np.isnan(ci).any() else (None, None)
        return {
            "system_a": self._names[test.a],
            "system_b": self._names[test.b],
            "delta": self._figures[test.a].rate - self._figures[test.b].rate,
            "ci_low": low,
            "ci_high": high,
            "p_bootstrap": p_bootstrap,
            "p_permutation": p_permutation,
            "p_holm": test.p_holm,
            "significant": test.significant,
        }


def _places(trial: Trial) -> list[int]:
    """Equal rates share a place."""
    return list((1 + (trial.rates[:, None] - trial.rates > trial.rounding).sum(axis=1)).tolist())
