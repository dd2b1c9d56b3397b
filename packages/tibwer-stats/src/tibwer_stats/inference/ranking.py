"""Many systems in order, and which of their differences are real."""

from collections.abc import Mapping
from typing import Any

from tibwer.extend import warn
from tibwer_stats.inference.standings import (
    Standings,
    correct,
    estimate,
    find_baseline,
    in_order,
    run_tests,
)
from tibwer_stats.rendering.layouts import Ranking
from tibwer_stats.resampling.caveats import lack_of_power, too_few, unsettled_verdicts
from tibwer_stats.resampling.evidence import level_of
from tibwer_stats.resampling.trial import Interval, Plan, Trial
from tibwer_stats.samples.labels import Labels, plain
from tibwer_stats.samples.sample import read_systems
from tibwer_stats.samples.scores import Scored, Statistic


def rank(
    results: Mapping[Any, Scored],
    groups: Labels | None = None,
    statistic: Statistic = "macro",
    *,
    n_iterations: int = 10000,
    seed: int | None = 42,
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
    plan = Plan(n_iterations, seed, interval)
    paired = read_systems(results, "results", statistic, groups)
    if not paired.sentences.has_rates:
        raise ValueError("no sentence was scored by every system; check for empty references")
    order = in_order(Trial(paired, plan))
    given = list(results)
    base = find_baseline([given[k] for k in order], baseline)
    trial = Trial(paired._replace(sentences=paired.sentences.of(order)), plan)
    tests = correct(run_tests(trial, base), paired, plan)
    standings = Standings([plain(given[k]) for k in order], estimate(trial), tests, base)

    powerless = lack_of_power(paired, n_iterations, len(tests), level_of())
    unsettled = unsettled_verdicts(list(map(repr, standings.unsettled())))
    caveats = [*paired.caveats, *too_few(paired, plan), *(powerless or unsettled)]
    for caveat in caveats:
        warn(caveat)
    rate = f"{statistic} {paired.title}"
    return Ranking(standings.systems(), standings.pairs(), rate, plan.describe(paired), caveats)
