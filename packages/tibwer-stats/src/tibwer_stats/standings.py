"""Tests every pair of systems, corrects for their number, and gives each system its verdict."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np

from tibwer_stats.draws import FurtherDraws
from tibwer_stats.labels import Floats
from tibwer_stats.resampling import Evidence, Scheme, Trial, level_of
from tibwer_stats.samples import Paired
from tibwer_stats.tables import Record

_MARGIN = 3  # standard errors within which another seed could move a p-value
_ROUND, _MOST_ROUNDS = 30_000, 33  # further swaps, which come to a million with the default
_MOST_WORK = 4 * 10**9  # further swaps times sentences, which takes some seconds


@dataclass
class _PairTest:
    """The permutation test of two systems, of which `a` ranks above `b`."""

    a: int
    b: int
    bootstrap: Evidence
    hits: int
    swaps: int
    ceiling: float = 1.0
    """An upper bound on the exact p, once the draws have left the verdict in doubt."""
    p_holm: float = 1.0
    p_at_floor: bool = False

    @property
    def p(self) -> float:
        return min((self.hits + 1) / (self.swaps + 1), self.ceiling)

    @property
    def p_range(self) -> tuple[float, float]:
        """The lowest and highest p-value that other draws could give."""
        # The square root of a Poisson count has a standard error of a half, whatever its mean.
        low, high = (max(0, math.sqrt(self.hits) + side * _MARGIN / 2) ** 2 for side in (-1, 1))
        return min(low / self.swaps, self.ceiling), min((high + 1) / self.swaps, self.ceiling)

    @property
    def significant(self) -> bool:
        return self.p_holm < level_of()


class Standings:
    """The systems on one sample: the whole corpus or a slice.

    Each is judged against the baseline, or else against all that share the best rate.
    `adjust_together` completes their tests.
    """

    def __init__(
        self, paired: Paired, scheme: Scheme, baseline: int | None, *, tested: bool
    ) -> None:
        # Each sample starts the stream anew, so that its figures do not depend on the others.
        trial = Trial(paired, scheme.for_table(paired))
        self.paired, self._baseline = paired, baseline
        self._rates, self._places = trial.rates.tolist(), places(trial)
        self._bounds = list(map(trial.bounds, range(len(self._rates))))
        order = sorted(range(len(self._rates)), key=self._places.__getitem__)
        self.tests = [
            _PairTest(a, b, trial.test(a, b, "bootstrap"), trial.hits(a, b), scheme.n_iterations)
            for a, b in combinations(order, 2)
            if tested and baseline in (None, a, b)
        ]

    def systems(self, names: Sequence[Any]) -> list[Record]:
        best = [k for k, place in enumerate(self._places) if place == 1]
        rivals = best if self._baseline is None else [self._baseline]
        against = [test for test in self.tests if (test.a in rivals) != (test.b in rivals)]
        return [self._system(k, name, rivals, against) for k, name in enumerate(names)]

    def pairs(self, names: Sequence[Any]) -> list[Record]:
        return [self._pair(test, names) for test in self.tests]

    def _system(self, k: int, name: Any, rivals: list[int], against: list[_PairTest]) -> Record:
        tests = [test for test in against if k in (test.a, test.b) and k not in rivals]
        weakest = max(tests, key=lambda test: test.p_holm, default=None)
        delta = 0.0 if k in rivals else self._rates[k] - min(self._rates[r] for r in rivals)
        if k in rivals:
            verdict = "best" if self._baseline is None else "baseline"
        elif weakest is None:
            verdict = "untested"
        elif weakest.significant:
            verdict = "better" if delta < 0 else "worse"
        else:
            verdict = "not separable"
        return {
            "rank": self._places[k],
            "system": name,
            "rate": self._rates[k],
            "ci_low": self._bounds[k][0],
            "ci_high": self._bounds[k][1],
            "delta": delta,
            "p_holm": weakest and weakest.p_holm,
            "tied_with_best": verdict != "worse" if self._baseline is None else None,
            "verdict": verdict,
            "p_at_floor": weakest and weakest.p_at_floor,
        }

    def _pair(self, test: _PairTest, names: Sequence[Any]) -> Record:
        ci, p_bootstrap, _ = test.bootstrap
        low, high = ci if ci and not np.isnan(ci).any() else (None, None)
        return {
            "system_a": names[test.a],
            "system_b": names[test.b],
            "delta": self._rates[test.a] - self._rates[test.b],
            "ci_low": low,
            "ci_high": high,
            "p_bootstrap": p_bootstrap,
            "p_permutation": test.p,
            "p_holm": test.p_holm,
            "significant": test.significant,
            "p_at_floor": test.p_at_floor,
            "permutations": test.swaps,
        }


def adjust_together(standings: Sequence[Standings], scheme: Scheme) -> None:
    """Apply one Holm's correction to all the tests, after settling those that the seed could turn.

    Hoeffding's bound settles a clear difference among more tests than the draws can resolve.
    The other close calls get further swaps, until they are clear or a limit is reached.
    """
    tests = [test for each in standings for test in each.tests]
    for paired, doubtful in _in_doubt(standings):
        trial = Trial(paired, scheme)
        for test in doubtful:
            test.ceiling = min(1, trial.largest_p(test.a, test.b))
    stream = np.random.default_rng(np.random.default_rng(scheme.seed).integers(2**63))
    size = sum(each.paired.size for each in standings if each.tests)
    for _ in range(min(_MOST_ROUNDS, _MOST_WORK // (_ROUND * max(1, size)))):
        if not (close := _in_doubt(standings)):
            break
        for paired, doubtful in close:
            rows = sorted({k for test in doubtful for k in (test.a, test.b)})
            some = paired._replace(sentences=paired.sentences.of(rows))
            trial = Trial(some, scheme, draws=FurtherDraws(_ROUND, stream))
            for test in doubtful:
                test.hits += trial.hits(rows.index(test.a), rows.index(test.b))
                test.swaps += _ROUND
    adjusted = _holm([test.p for test in tests])
    # A p without hits is only an upper bound, and so is an adjusted p that depends on one.
    estimated = _holm(
        [0 if not test.hits or test.p == test.ceiling < 1 else test.p for test in tests]
    )
    for test, p_holm, least in zip(tests, adjusted.tolist(), estimated.tolist(), strict=True):
        test.p_holm, test.p_at_floor = p_holm, least < p_holm


def places(trial: Trial) -> list[int]:
    """Give each system its place, from 1. Equal rates share a place."""
    return list((1 + (trial.rates[:, None] - trial.rates > trial.rounding).sum(axis=1)).tolist())


def _in_doubt(standings: Sequence[Standings]) -> list[tuple[Paired, list[_PairTest]]]:
    """Find each sample's tests whose verdict other draws could change."""
    ranges = [test.p_range for each in standings for test in each.tests]
    # Holm's adjustment never falls when a p-value rises, so these two bound it.
    low, high = (_holm([ends[side] for ends in ranges]) for side in (0, 1))
    is_close = iter((low < level_of()) & (level_of() <= high))
    found = [(each.paired, [test for test in each.tests if next(is_close)]) for each in standings]
    return [(paired, doubtful) for paired, doubtful in found if doubtful]


def _holm(p_values: Sequence[float]) -> Floats:
    """Adjust p-values by Holm's method, which bounds the chance of any false rejection."""
    order, adjusted = np.argsort(p_values), np.empty(len(p_values))
    adjusted[order] = np.maximum.accumulate(np.sort(p_values) * np.arange(len(order), 0, -1))
    return np.minimum(adjusted, 1)
