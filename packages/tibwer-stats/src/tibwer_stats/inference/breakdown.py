"""Rates for each dialect, genre or range of lengths, and which system is better in each."""

from collections.abc import Mapping, Sequence
from itertools import islice
from typing import Any, cast

import numpy as np

from tibwer.extend import warn
from tibwer_stats.inference.standings import (
    Standings,
    Test,
    correct,
    estimate,
    find_baseline,
    run_tests,
)
from tibwer_stats.rendering.cells import Record, label_text
from tibwer_stats.rendering.layouts import Breakdown
from tibwer_stats.resampling.caveats import (
    fewest_to_reject,
    lack_of_power_by_label,
    listed,
    too_few_by_label,
    unsettled_verdicts,
)
from tibwer_stats.resampling.evidence import level_of
from tibwer_stats.resampling.trial import Interval, Plan, Trial
from tibwer_stats.samples.labels import Labels, plain
from tibwer_stats.samples.numbers import Indices
from tibwer_stats.samples.sample import Paired, is_one_result, pair_scores, read_systems
from tibwer_stats.samples.scores import Scored, Statistic, read_scores
from tibwer_stats.samples.slices import slice_by, uncut_numbers

_FIGURES = ("rate", "ci_low", "ci_high")
_VERDICT = ("rank", "delta", "p_holm", "verdict")


def breakdown(
    result: Scored | Mapping[Any, Scored],
    labels: Labels,
    *,
    groups: Labels | None = None,
    statistic: Statistic = "macro",
    n_iterations: int = 10000,
    seed: int | None = 42,
    bins: Sequence[float] | None = None,
    quantiles: int | None = None,
    baseline: Any = None,
    interval: Interval = "auto",
) -> Breakdown:
    """The size, rate and 95% interval of each label's sentences, for a result or {name: result}.

    Numeric labels are cut after each of `bins`, or in `quantiles` equal shares. Several systems
    are tested in each slice as `rank` tests them, with one correction over all the slices.
    A label with a single sentence, or with `groups` a single group, has no interval.

    >>> table = breakdown([0.25] * 10 + [1.0], range(11), bins=[9])
    >>> [(row["label"], row["rate"], row["ci_high"]) for row in table.records()]
    [('up to 9', 0.25, 0.25), ('over 9', 1.0, None)]
    """
    plan = Plan(n_iterations, seed, interval)
    if named := not is_one_result(result):
        results = cast(Mapping[Any, Scored], result)
        given, paired = list(results), read_systems(results, "result", statistic, groups)
    else:
        given, paired = ["result"], pair_scores([read_scores(result, "result", statistic)], groups)
    names, base = list(map(plain, given)), find_baseline(given, baseline)
    slices = _split(paired, *slice_by(labels, paired.total, bins, quantiles))
    standings = _judge(names, [part for _, part in slices], plan, base)

    records, pairs, unsettled = [], [], []
    for (label, part), found in zip(slices, standings, strict=True):
        sizes = {"sentences": len(part.rows), part.kind: part.size}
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

    caveats = [*paired.caveats, *uncut_numbers([label for label, _ in slices])]
    caveats += too_few_by_label(slices, plan)
    if len(names) > 1:
        caveats += lack_of_power_by_label(slices, len(pairs) or 1, level_of())
    caveats += unsettled_verdicts(unsettled)
    for caveat in caveats:
        warn(caveat)
    overall = dict(zip(names, paired.sentences.rates.tolist(), strict=True))
    sentences = [part.rows for _, part in slices for _ in names]
    return Breakdown(
        records,
        f"{statistic} {paired.title}",
        plan.describe(paired),
        caveats,
        pairs=pairs,
        sentences=sentences,
        finding=_reversals(pairs, overall),
    )


def _split(paired: Paired, names: list[Any], codes: Indices) -> list[tuple[Any, Paired]]:
    if not names:
        raise ValueError("result has no sentences; there is nothing to break down")
    codes = codes[paired.rows]
    ends = np.bincount(codes, minlength=len(names)).cumsum()
    members = np.split(np.argsort(codes, kind="stable"), ends[:-1])
    return list(zip(names, map(paired.select, members), strict=True))


def _judge(names: list[Any], parts: list[Paired], plan: Plan, base: int | None) -> list[Standings]:
    """A slice too small for any difference to be significant is not tested, and costs no power."""
    estimates, tests = [], []
    for part in parts:
        # Each slice starts the stream anew, so its interval does not depend on the others.
        trial = Trial(part, plan)
        large = part.size >= fewest_to_reject(1, level_of()) and part.sentences.has_rates
        tests.append(
            [_below_floor(t, trial, plan) for t in run_tests(trial, base)] if large else []
        )
        estimates.append(estimate(trial))
    corrected = iter(correct([test for some in tests for test in some], parts[0], plan))
    return [
        Standings(names, figures, list(islice(corrected, len(some))), base)
        for figures, some in zip(estimates, tests, strict=True)
    ]


def _below_floor(test: Test, trial: Trial, plan: Plan) -> Test:
    """Slices multiply the tests, so that the smallest p that the draws can give may not do."""
    floor = 1 / (plan.n_iterations + 1)
    if test.evidence.p_permutation != floor:
        return test
    p = min(floor, trial.largest_p(test.a, test.b))
    return test._replace(evidence=test.evidence._replace(p_permutation=p))


def _reversals(pairs: list[Record], overall: dict[Any, float]) -> str:
    """Significant differences that the whole corpus hides, since it points the other way."""
    hidden = [
        p for p in pairs if p["significant"] and overall[p["system_a"]] > overall[p["system_b"]]
    ]
    hidden.sort(key=lambda pair: pair["delta"])
    sentence = "{system_a} is behind {system_b} overall, but better in {0!r}"
    found = [sentence.format(label_text(pair["label"]), **pair) for pair in hidden]
    return f"Reversed: {listed(found, '; ')}." if found else ""
