"""What the page shows of each metric, and of each system under it."""

from typing import Any, NamedTuple

import tibwer
from tibwer_stats.diagnostics.frequent import DELETION, INSERTION, SUBSTITUTION, most_frequent
from tibwer_stats.inference.breakdown import breakdown
from tibwer_stats.inference.ranking import rank
from tibwer_stats.rendering.cells import Record
from tibwer_stats.report.figures import Axis, histogram, interval_axis
from tibwer_stats.report.inputs import Inputs
from tibwer_stats.report.runs import Run
from tibwer_stats.report.sentences import EditNumbers, worst_sentences

_LISTED = 10  # edits of each kind
_UNITS = {"cer": "characters", "ser": "syllables", "stack": "stacks", "wer": "words"}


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


def view_metric(
    inputs: Inputs, runs: dict[str, Run], limit: int, resampling: dict[str, Any]
) -> MetricView:
    results = {name: run.result for name, run in runs.items()}
    ranking = rank(results, inputs.groups, **resampling)
    caveats = _caveats(results) + ranking.caveats
    parts = []
    if inputs.labels is not None:
        table = breakdown(results, inputs.labels, groups=inputs.groups, **resampling)
        parts = table.records()
        caveats += [caveat for caveat in table.caveats if caveat not in caveats]
    settings = next(iter(results.values())).settings
    return MetricView(
        settings.title,
        _UNITS.get(settings.unit, "units"),
        settings,
        ranking.records(),
        {(pair["system_a"], pair["system_b"]): pair for pair in ranking.comparisons()},
        interval_axis(ranking.records()),
        {
            name: _view_system(name, run, [row for row in parts if row["system"] == name], limit)
            for name, run in runs.items()
        },
        caveats,
    )


def _view_system(name: str, run: Run, parts: list[Record], limit: int) -> SystemView:
    table = run.edit_table()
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


def _caveats(results: dict[str, tibwer.Result]) -> list[str]:
    """Each once, with the systems that it concerns unless that is all of them."""
    concerned: dict[str, list[str]] = {}
    for name, result in results.items():
        for caveat in result.caveats:
            concerned.setdefault(caveat, []).append(name)
    return [
        caveat if len(names) == len(results) else f"{', '.join(names)}: {caveat}"
        for caveat, names in concerned.items()
    ]
