"""Rates for each dialect, genre or script."""

from collections.abc import Mapping
from typing import Any, cast

import numpy as np

from tibwer_stats.rendering.tables import Column, Record, Table, interval_cell, rate_name
from tibwer_stats.resampling.bounds import percentile_bounds
from tibwer_stats.resampling.draws import Draws
from tibwer_stats.samples.labels import Labels, number_labels, plain
from tibwer_stats.samples.sample import Corpus, is_one_result, read_corpus, read_systems
from tibwer_stats.samples.scores import Scored, Statistic, read_scores


class Breakdown(Table):
    """What `breakdown` returns: a record per label and system. The constructor is not public."""

    def __init__(self, records: list[Record], rate: str, note: str) -> None:
        columns = {
            "label": Column("label", lambda row: label_text(row["label"]), "left"),
            "system": Column("system", lambda row: str(row["system"]), "left"),
            "sentences": Column("sentences", lambda row: str(row["sentences"])),
            "groups": Column("groups", lambda row: str(row["groups"])),
            "rate": Column(rate, lambda row: "" if row["rate"] is None else f"{row['rate']:.4f}"),
            "ci_low": Column("95% CI", interval_cell),
        }
        super().__init__(records, [columns[key] for key in records[0] if key in columns], note)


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
        corpus = read_corpus([read_scores(result, "result", statistic)], groups)
    else:
        results = cast(Mapping[Any, Scored], result)
        corpus = read_systems(results, "result", statistic, groups)
        systems = [{"system": plain(name)} for name in results]
    names, codes = number_labels(labels, "labels", corpus.total)
    if not names:
        raise ValueError("result has no sentences; there is nothing to break down")
    codes = codes[corpus.rows]
    ends = np.bincount(codes, minlength=len(names)).cumsum()
    members = np.split(np.argsort(codes, kind="stable"), ends[:-1])
    records = []
    for code in sorted(range(len(names)), key=lambda code: _sort_key(names[code])):
        # Each label starts the stream anew, so its interval does not depend on the others.
        rows = _estimate(corpus.select(members[code]), Draws(n_iterations, seed))
        label = {"label": plain(names[code])}
        records += [label | system | row for system, row in zip(systems, rows, strict=True)]
    note = f"{corpus.describe()}; {n_iterations} resamples, seed {seed}."
    return Breakdown(records, f"{statistic} {rate_name(corpus.unit)}", note)


def label_text(label: object) -> str:
    return str(label) if str(label).strip() else "(blank)"


def _estimate(part: Corpus, draws: Draws) -> list[Record]:
    sample = part.sample()
    resampled = draws.resample(sample) if sample.has_spread else None
    sizes = {"sentences": len(part.rows), part.kind: sample.size}
    rows = []
    for k, rate in enumerate(part.sentences.rates.tolist()):
        low, high = (None, None) if resampled is None else percentile_bounds(resampled[k])
        rows.append({**sizes, "rate": rate, "ci_low": low, "ci_high": high})
    return rows


def _sort_key(label: Any) -> tuple[bool, Any]:
    value = plain(label)
    return isinstance(value, str), value
