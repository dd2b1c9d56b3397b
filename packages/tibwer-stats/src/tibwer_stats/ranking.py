"""Ranks systems and tests their differences, in the whole corpus or in each of its slices."""

from collections.abc import Mapping, Sequence
from itertools import combinations, islice
from typing import Any, NamedTuple, cast

import numpy as np

from tibwer.extend import category_order, nearest, option
from tibwer_stats.labels import Indices, Labels, Slicing, json_value, uncut_numbers
from tibwer_stats.resampling import (
    ITERATIONS,
    SEED,
    Evidence,
    Interval,
    Plan,
    Trial,
    depends_on_seed,
    fewest_to_reject,
    holm,
    lack_of_power,
    lack_of_power_by_label,
    level_of,
    too_few,
    too_few_by_label,
    unsettled_verdicts,
    warned,
)
from tibwer_stats.samples import Paired, Scored, Statistic, is_one_result
from tibwer_stats.tables import (
    Column,
    Record,
    Table,
    label_text,
    listed,
    number_column,
    p_text,
    rate_column,
    text_column,
)

_FIGURES = ("rate", "ci_low", "ci_high")
_VERDICT = ("rank", "delta", "p_holm", "verdict")
_SYSTEM = text_column("system")
_INTERVAL = Column(
    "95% CI",
    lambda row: "" if row["ci_low"] is None else f"[{row['ci_low']:.4f}, {row['ci_high']:.4f}]",
    verbatim=True,
    fraction=True,
)


class RateTable(Table):
    """A table of rates, and the tests behind its verdicts."""

    statistic: Statistic
    rate: str
    """The name of the rate, such as "macro SER"."""
    finding: str = ""
    """What the table shows that a reader might miss. The note ends with it."""
    _pairs: Sequence[Record] = ()

    def comparisons(self) -> list[Record]:
        """Return a JSON-safe dict per pair, where `system_a` ranks above `system_b`."""
        return [dict(pair) for pair in self._pairs]


class Ranking(RateTable):
    """What `rank` returns: a record per system, best first. The constructor is not public."""

    method: str
    """The part of the note that holds whatever the figures are."""

    def __init__(
        self,
        systems: list[Record],
        pairs: list[Record],
        paired: Paired,
        note: str,
        caveats: list[str],
    ) -> None:
        self.statistic, self.rate = paired.statistic, f"{paired.statistic} {paired.title}"
        columns = [_SYSTEM, rate_column(self.rate, "rate"), _INTERVAL]
        if pairs:
            columns = [number_column("rank"), *columns, *_verdicts(systems)]
        self.method = note + _correction(pairs)
        super().__init__(systems, columns, self.method + _unconfirmed(systems), caveats)
        self._pairs = pairs


class Breakdown(RateTable):
    """What `breakdown` returns: a record per label and system. The constructor is not public."""

    def __init__(
        self,
        records: list[Record],
        pairs: list[Record],
        paired: Paired,
        note: str,
        caveats: list[str],
        sentences: list[Indices],
        finding: str,
    ) -> None:
        self.statistic, self.rate = paired.statistic, f"{paired.statistic} {paired.title}"
        columns = {
            "label": Column("label", lambda row: label_text(row["label"]), "left"),
            "system": _SYSTEM,
            "sentences": number_column(f"{paired.noun}s", "sentences"),
            "groups": number_column("groups"),
            "rate": rate_column(self.rate, "rate"),
            "ci_low": _INTERVAL,
        }
        shown = [columns[key] for key in records[0] if key in columns]
        shown += _verdicts(records) if pairs else []
        note = f"{note}{_correction(pairs)}{_unconfirmed(records)} {finding}".rstrip()
        super().__init__(records, shown, note, caveats, sentences=sentences)
        self._pairs, self.finding = pairs, finding


class _Figures(NamedTuple):
    place: int
    rate: float
    low: float
    high: float


class _PairTest(NamedTuple):
    """What the corrected test says of one pair, where `a` ranks above `b`."""

    a: int
    b: int
    evidence: Evidence
    p_holm: float = 1.0
    unsettled: bool = False

    @property
    def significant(self) -> bool:
        return self.evidence._replace(p_permutation=self.p_holm).significant(level_of())


class _Standings:
    """The verdict on each system, against the baseline or all that share the best rate."""

    def __init__(
        self,
        names: Sequence[Any],
        figures: list[_Figures],
        tests: list[_PairTest],
        baseline: int | None,
    ) -> None:
        self._names, self._figures, self._tests, self._baseline = names, figures, tests, baseline
        best = [k for k, figure in enumerate(figures) if figure.place == 1]
        self._rivals = best if baseline is None else [baseline]
        self._against: list[list[_PairTest]] = [[] for _ in names]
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

    def _pair(self, test: _PairTest) -> Record:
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


def rank(
    results: Mapping[Any, Scored],
    groups: Labels | None = None,
    statistic: Statistic = "macro",
    *,
    n_iterations: int = ITERATIONS,
    seed: int | None = SEED,
    baseline: Any = None,
    interval: Interval = "auto",
) -> Ranking:
    """Order systems by rate, with 95% intervals and a paired test of every two.

    The permutation p-values get Holm's correction, so the chance that any equal systems are
    called different is at most 5%. All systems share one set of resamples. Where several
    share the best rate, a system is worse only if it can be told from each of them. With
    `baseline`, the name of one system, each of the others is tested against that one only.

    >>> ranking = rank({"old": [0.5, 0.75] * 5, "new": [0.25, 0.5] * 5})
    >>> [(row["system"], row["verdict"]) for row in ranking.records()]
    [('new', 'best'), ('old', 'worse')]
    """
    return rank_systems(results, Plan(groups, statistic, n_iterations, seed, interval), baseline)


def rank_systems(results: Mapping[Any, Scored], plan: Plan, baseline: Any) -> Ranking:
    """Do the work of `rank`."""
    paired = _pair_systems(results, "results", plan)
    if not paired.sentences.has_rates:
        raise ValueError(f"no {plan.noun} was scored by every system; check for empty references")
    order = _in_order(Trial(paired, plan))
    given = list(results)
    base = _find_baseline([given[k] for k in order], baseline)
    trial = Trial(paired._replace(sentences=paired.sentences.of(order)), plan)
    tests = _correct(_run_tests(trial, base), paired, plan)
    standings = _Standings([json_value(given[k]) for k in order], _estimate(trial), tests, base)

    powerless = lack_of_power(paired, plan.n_iterations, len(tests), level_of())
    unsettled = unsettled_verdicts(list(map(repr, standings.unsettled())))
    caveats = warned([*_left_out(paired), *too_few(paired, plan), *(powerless or unsettled)])
    return Ranking(standings.systems(), standings.pairs(), paired, plan.describe(paired), caveats)


def breakdown(
    result: Scored | Mapping[Any, Scored],
    labels: Labels,
    *,
    groups: Labels | None = None,
    statistic: Statistic = "macro",
    n_iterations: int = ITERATIONS,
    seed: int | None = SEED,
    bins: Sequence[float] | None = None,
    quantiles: int | None = None,
    baseline: Any = None,
    interval: Interval = "auto",
) -> Breakdown:
    """Give the rate and 95% interval of each label's sentences, for a result or {name: result}.

    Numeric labels are cut after each of `bins`, or in `quantiles` equal shares. Several systems
    are tested in each slice as `rank` tests them, with one correction over all the slices.
    A label with a single sentence, or with `groups` a single group, has no interval.

    >>> table = breakdown([0.25] * 10 + [1.0], range(11), bins=[9])
    >>> [(row["label"], row["rate"], row["ci_high"]) for row in table.records()]
    [('up to 9', 0.25, 0.25), ('over 9', 1.0, None)]
    """
    plan = Plan(groups, statistic, n_iterations, seed, interval)
    slicing = Slicing(labels, category_order(labels), bins, quantiles)
    return break_down(result, slicing, plan, baseline)


def break_down(
    result: Scored | Mapping[Any, Scored], slicing: Slicing, plan: Plan, baseline: Any
) -> Breakdown:
    """Do the work of `breakdown`."""
    if named := not is_one_result(result):
        results = cast(Mapping[Any, Scored], result)
        given, paired = list(results), _pair_systems(results, "result", plan)
    else:
        given, paired = ["result"], plan.pair({"result": result})
    names, base = list(map(json_value, given)), _find_baseline(given, baseline)
    slices = _split(paired, *slicing.cut(paired.total))
    standings = _judge(names, [part for _, part in slices], plan, base)

    records, pairs, unsettled = [], [], []
    for (label, part), found in zip(slices, standings, strict=True):
        sizes = {"sentences": len(part.rows)} | (
            {} if part.groups is None else {"groups": part.size}
        )
        for row in found.systems():
            verdict = {key: row[key] if part.sentences.has_rates else None for key in _VERDICT}
            records.append(
                {"label": label}
                | ({"system": row["system"]} if named else {})
                | sizes
                | {key: row[key] for key in _FIGURES}
                | (verdict if len(names) > 1 else {})
            )
        pairs += [{"label": label} | pair for pair in found.pairs()]
        unsettled += [f"{name!r} in {label!r}" for name in found.unsettled()]

    caveats = [*_left_out(paired), *uncut_numbers([label for label, _ in slices])]
    caveats += too_few_by_label(slices, plan)
    if len(names) > 1:
        caveats += lack_of_power_by_label(slices, len(pairs) or 1, level_of())
    caveats += unsettled_verdicts(unsettled)
    overall = dict(zip(names, paired.sentences.rates.tolist(), strict=True))
    sentences = [part.rows for _, part in slices for _ in names]
    note, finding = plan.describe(paired), _reversals(pairs, overall)
    return Breakdown(records, pairs, paired, note, warned(caveats), sentences, finding)


def _pair_systems(results: Mapping[Any, Scored], name: str, plan: Plan) -> Paired:
    if not isinstance(results, Mapping) or is_one_result(results):
        raise TypeError(f"{name} must map each system's name to its result, as in {{'a': result}}")
    if not results:
        raise ValueError(f"{name} is empty; pass at least one system")
    return plan.pair({f"{name}[{key!r}]": result for key, result in results.items()})


def _left_out(paired: Paired) -> list[str]:
    caveat = (
        f"{paired.lost} {paired.noun}(s) that only some systems scored are left out for all of "
        "them, so these rates may differ from each system's own"
    )
    return [caveat] if paired.lost else []


def _split(paired: Paired, names: list[Any], codes: Indices) -> list[tuple[Any, Paired]]:
    if not names:
        raise ValueError("result has no sentences; there is nothing to break down")
    codes = codes[paired.rows]
    ends = np.bincount(codes, minlength=len(names)).cumsum()
    members = np.split(np.argsort(codes, kind="stable"), ends[:-1])
    return list(zip(names, map(paired.select, members), strict=True))


def _judge(names: list[Any], parts: list[Paired], plan: Plan, base: int | None) -> list[_Standings]:
    """Test the systems in each slice that is large enough for a difference to be significant."""
    estimates, tests = [], []
    for part in parts:
        # Each slice starts the stream anew, so its interval does not depend on the others.
        trial = Trial(part, plan)
        large = part.size >= fewest_to_reject(1, level_of()) and part.sentences.has_rates
        tests.append(
            [_below_floor(t, trial, plan) for t in _run_tests(trial, base)] if large else []
        )
        estimates.append(_estimate(trial))
    corrected = iter(_correct([test for some in tests for test in some], parts[0], plan))
    return [
        _Standings(names, figures, list(islice(corrected, len(some))), base)
        for figures, some in zip(estimates, tests, strict=True)
    ]


def _below_floor(test: _PairTest, trial: Trial, plan: Plan) -> _PairTest:
    """Slices multiply the tests, so that the smallest p that the draws can give may not do."""
    floor = 1 / (plan.n_iterations + 1)
    if test.evidence.p_permutation != floor:
        return test
    p = min(floor, trial.largest_p(test.a, test.b))
    return test._replace(evidence=test.evidence._replace(p_permutation=p))


def _reversals(pairs: list[Record], overall: dict[Any, float]) -> str:
    """Name the significant differences in slices that point against the overall order."""
    hidden = [
        p for p in pairs if p["significant"] and overall[p["system_a"]] > overall[p["system_b"]]
    ]
    hidden.sort(key=lambda pair: pair["delta"])
    sentence = "{system_a} is behind {system_b} overall, but better in {0!r}"
    found = [sentence.format(label_text(pair["label"]), **pair) for pair in hidden]
    return f"Reversed: {listed(found, '; ')}." if found else ""


def _find_baseline(names: Sequence[Any], baseline: Any) -> int | None:
    if baseline is not None and baseline not in names:
        known = list(map(str, names))
        raise ValueError(f"{option('baseline', baseline)} is no system; {nearest(baseline, known)}")
    return None if baseline is None else names.index(baseline)


def _estimate(trial: Trial) -> list[_Figures]:
    rates = trial.rates.tolist()
    return [_Figures(place, rates[k], *trial.bounds(k)) for k, place in enumerate(_places(trial))]


def _in_order(trial: Trial) -> list[int]:
    return sorted(range(len(trial.rates)), key=_places(trial).__getitem__)


def _run_tests(trial: Trial, baseline: int | None) -> list[_PairTest]:
    """Test every pair, or every pair with the baseline, starting with those of the best."""
    pairs = combinations(_in_order(trial), 2)
    return [_PairTest(a, b, trial.test(a, b)) for a, b in pairs if baseline in (None, a, b)]


def _correct(tests: list[_PairTest], paired: Paired, plan: Plan) -> list[_PairTest]:
    """Holm's correction over them all."""
    found = [test.evidence for test in tests]
    adjusted = holm(np.array([evidence.p_permutation for evidence in found], float)).tolist()
    doubts = depends_on_seed(found, plan.n_iterations, plan.interval_for(paired) != "jackknife")
    return [
        test._replace(p_holm=p_holm, unsettled=unsettled)
        for test, p_holm, unsettled in zip(tests, adjusted, doubts, strict=True)
    ]


def _places(trial: Trial) -> list[int]:
    """Give each system its place, from 1. Equal rates share a place."""
    return list((1 + (trial.rates[:, None] - trial.rates > trial.rounding).sum(axis=1)).tolist())


def _verdicts(records: list[Record]) -> list[Column]:
    rival = "baseline" if any(row["verdict"] == "baseline" for row in records) else "best"

    def delta(row: Record) -> str:
        return "" if row["verdict"] in (rival, None) else f"{row['delta']:+.4f}"

    return [
        Column(f"vs {rival}", delta, fraction=True),
        Column("p (Holm)", lambda row: p_text(row["p_holm"])),
        text_column("verdict"),
    ]


def _unconfirmed(records: list[Record]) -> str:
    """Without this, a row would seem to contradict itself."""
    if not any(r.get("verdict") == "not separable" and r["p_holm"] < level_of() for r in records):
        return ""
    return " Not separable despite a small p: the interval of the difference includes zero."


def _correction(pairs: Sequence[Record]) -> str:
    if len(pairs) < 2:
        return ""
    return f" Permutation tests, with Holm's correction over {len(pairs)} pairs."
