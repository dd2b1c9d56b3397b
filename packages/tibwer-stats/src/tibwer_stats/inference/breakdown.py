"""Rates for each dialect, genre or script."""

from collections.abc import Mapping
from typing import Any, cast

import numpy as np

import tibwer
from tibwer_stats.rendering.cells import Record
from tibwer_stats.rendering.layouts import Breakdown
from tibwer_stats.resampling.bounds import percentile_bounds
from tibwer_stats.resampling.caveats import few_groups_by_label
from tibwer_stats.resampling.draws import Draws
from tibwer_stats.samples.labels import Labels, display_order, number_labels, plain
from tibwer_stats.samples.sample import Paired, is_one_result, pair_scores, read_systems
from tibwer_stats.samples.scores import Scored, Statistic, read_scores


def breakdown(
    result: Scored | Mapping[Any, Scored],
    labels: Labels,
    *,
    groups: Labels | None = None,
    statistic: Statistic = "macro",
    n_iterations: int = 10000,
    seed: int | None = 42,
) -> Breakdown:
    """The size, rate and 95% interval of each label's sentences, for a result or {name: result}.

    A label with a single sentence, or with `groups` a single group, has no interval.

    >>> table = breakdown([0.0, 0.5, 1.0], ["read", "read", "chanted"])
    >>> [(row["label"], row["rate"], row["ci_high"]) for row in table.records()]
    [('chanted', 1.0, None), ('read', 0.25, 0.5)]
    """
    systems: list[Record] = [{}]
    if is_one_result(result):
        paired = pair_scores([read_scores(result, "result", statistic)], groups)
    else:
        results = cast(Mapping[Any, Scored], result)
        paired = read_systems(results, "result", statistic, groups)
        systems = [{"system": plain(name)} for name in results]
    names, codes = number_labels(labels, "labels", paired.total)
    if not names:
        raise ValueError("result has no sentences; there is nothing to break down")
    codes = codes[paired.rows]
    ends = np.bincount(codes, minlength=len(names)).cumsum()
    members = np.split(np.argsort(codes, kind="stable"), ends[:-1])
    order = display_order(labels, names)
    parts = [(plain(names[code]), paired.select(members[code])) for code in order]
    records = []
    for label, part in parts:
        # Each label starts the stream anew, so its interval does not depend on the others.
        rows = _estimate(part, Draws(n_iterations, seed))
        records += [
            {"label": label} | system | row for system, row in zip(systems, rows, strict=True)
        ]
    caveats = [*paired.caveats, *few_groups_by_label(parts)]
    for caveat in caveats:
        tibwer.warn(caveat)
    note = paired.describe(n_iterations, seed)
    sentences = [part.rows for _, part in parts for _ in systems]
    return Breakdown(records, f"{statistic} {paired.title}", note, caveats, sentences)


def _estimate(part: Paired, draws: Draws) -> list[Record]:
    sample = part.sample()
    resampled = draws.resample(sample) if sample.has_spread else None
    sizes = {"sentences": len(part.rows), part.kind: sample.size}
    rows = []
    for k, rate in enumerate(part.sentences.rates.tolist()):
        low, high = (None, None) if resampled is None else percentile_bounds(resampled[k])
        rows.append({**sizes, "rate": rate, "ci_low": low, "ci_high": high})
    return rows
