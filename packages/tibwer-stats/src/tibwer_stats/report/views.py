"""What the page shows of each metric, and of each system under it."""

from typing import Any, NamedTuple

import tibwer
from tibwer.extend import Scores
from tibwer_stats.diagnostics.frequent import DELETION, INSERTION, SUBSTITUTION, most_frequent
from tibwer_stats.rendering.cells import Record
from tibwer_stats.report.figures import Axis, histogram, interval_axis
from tibwer_stats.report.sentences import EditNumbers, worst_sentences

_LISTED = 10  # edits of each kind


class ListedEdit(NamedTuple):
    number: int
    reference: str
    prediction: str
    times: int


class SystemView(NamedTuple):
    name: str
    result: tibwer.Result
    operations: dict[str, int]
    """The number of edits under "S", "I" and "D"."""
    commonest: dict[str, list[ListedEdit]]
    histogram: list[tuple[str, int]]
    breakdown: list[Record]
    sentences: list[list[Any]]


class MetricView(NamedTuple):
    name: str
    units: str
    settings: tibwer.Settings
    ranking: list[Record]
    pairs: dict[tuple[str, str], Record]
    axis: Axis
    systems: dict[str, SystemView]
    caveats: list[str]


def view_metric(findings: tibwer.Findings, scores: Scores, limit: int) -> MetricView:
    experiment, scorer = findings.experiment, scores.scorer
    ranking = experiment.rank(scorer, **findings.resampling)
    caveats = scores.hints + scores.caveats + ranking.caveats
    parts = []
    if scores.breakdown is not None:
        parts = scores.breakdown.records()
        caveats += [caveat for caveat in scores.breakdown.caveats if caveat not in caveats]
    return MetricView(
        scores.title,
        scorer.units,
        scorer.settings,
        ranking.records(),
        {(pair["system_a"], pair["system_b"]): pair for pair in ranking.comparisons()},
        interval_axis(ranking.records()),
        {
            name: _view_system(
                name,
                experiment.edits(name, scorer),
                [row for row in parts if row.get("system", name) == name],
                limit,
            )
            for name in experiment.systems
        },
        caveats,
    )


def _view_system(name: str, run: tibwer.Edits, parts: list[Record], limit: int) -> SystemView:
    table = run
    units = [*table.units, None]
    numbers: EditNumbers = {}
    operations: dict[str, int] = {}
    commonest: dict[str, list[ListedEdit]] = {}
    for op, code in (("S", SUBSTITUTION), ("I", INSERTION), ("D", DELETION)):
        chosen = table.op == code
        operations[op], commonest[op] = int(chosen.sum()), []
        for ref, hyp, times in most_frequent(table, chosen, _LISTED):
            number = numbers[units[ref], units[hyp]] = len(numbers)
            edit = tibwer.EditOperation(op, units[ref], units[hyp], 0, 0)
            # A piece sees both sides, so it can tell two encodings of the same letters apart.
            piece = tibwer.Piece("S", edit.ref or "", edit.hyp or "", (edit,))
            commonest[op].append(ListedEdit(number, *piece.shown(), times))
    sentences = worst_sentences(run, limit, numbers)
    bars = histogram(run.result.rates)
    return SystemView(name, run.result, operations, commonest, bars, parts, sentences)
