"""The worst sentences of a system, with their edits."""

from itertools import accumulate, groupby, pairwise
from typing import TYPE_CHECKING

import numpy as np

from tibwer.alignment.oracle import DELETION, INSERTION
from tibwer.experiment.experiment import Experiment
from tibwer.model.escaping import is_mark, visible
from tibwer.model.siblings import stats
from tibwer.model.tokens import Span
from tibwer.render.alignment import Stretch, colored, format_pieces, pieces_of
from tibwer.render.sentences import row_rates
from tibwer.scoring.edits import Edits
from tibwer.scoring.scorer import AnyMetric
from tibwer.text.segmenters import TSEK

if TYPE_CHECKING:
    from tibwer.alignment.lines import Line

_SCREENFUL = 2000  # code points of a reference


def format_worst(
    experiment: Experiment,
    count: int = 5,
    system: str | None = None,
    metric: AnyMetric = "ser",
    *,
    color: bool = False,
) -> str:
    """Show the sentences with the highest rates, with their edits.

    A page is shown line by line, and of a very long text only its worst stretch. Against a
    consensus, and with no system named, this shows the consensus with its disputed units marked.
    """
    if system is None and experiment.scorer(metric).settings.is_consensus:
        return _format_disputed(experiment, count, metric, color)
    name = experiment._named(system)
    # If all could be shown, as of a single volume, one alignment gives the rates and the edits.
    whole = experiment.edits(name, metric) if count >= len(experiment) else None
    result = experiment.result(name, metric)
    errors, lengths = result.counts.edits, result.counts.reference_length
    worst = [row for row in result.worst(count) if errors[row]]
    edits = experiment.select(worst).edits(name, metric) if whole is None else whole
    lines = [f"worst {len(worst)} of {visible(name)} by {result.settings.title}"]
    for k, row in enumerate(worst):
        rate = f"{result.rates[row]:.4f}" if lengths[row] else "no reference"
        lines.append(f"  {_label(experiment, row)}  {rate}  ({errors[row]} / {lengths[row]})")
        page = _page(experiment.select([row]), name, metric, color)
        lines += page or [f"    {_sentence(edits, k if whole is None else row, color)}"]
    return "\n".join(lines) + "\n"


def _label(experiment: Experiment, row: int) -> str:
    id, times = experiment.corpus.ids[row], experiment.corpus.times
    label = visible(id) if isinstance(id, str) else f"line {id}"
    return label + ("  {:.2f} to {:.2f} s".format(*times[row]) if times else "")


def _format_disputed(experiment: Experiment, count: int, metric: AnyMetric, color: bool) -> str:
    """Show the rows on which the systems agree least, for a transcriber to check."""
    scorer, rates = experiment.scorer(metric), row_rates(experiment, metric)
    worst = [row for row in np.argsort(-rates, kind="stable")[:count].tolist() if rates[row] > 0]
    lines = [f"worst {len(worst)} by mean {scorer.settings.title}; check the text in [ ]"]
    found = stats.disputed(experiment.select(worst), scorer) if worst else []
    for row, spans in zip(worst, found, strict=True):
        marked = _bracketed(str(experiment.corpus.references[row]), spans, color)
        lines.append(f"  {_label(experiment, row)}  {rates[row]:.4f}")
        lines += [f"    {line}" for line in marked.split("\n")]
    return "\n".join(lines) + "\n"


def _bracketed(text: str, spans: list[Span], color: bool) -> str:
    """Put spans in brackets. A pair holds whole stacks, and all spans that only a tsek parts."""
    edges = [0]
    for start, end in spans:
        while start and is_mark(text[start]):
            start -= 1
        while end < len(text) and is_mark(text[end]):
            end += 1
        if edges[1:] and text[edges[-1] : start] in ("", TSEK):
            edges[-1] = end
        else:
            edges += start, end
    parts = [text[start:end] for start, end in pairwise([*edges, len(text)])]
    parts = ["\n".join(map(visible, part.split("\n"))) for part in parts]
    parts[1::2] = [colored(f"[{part}]", "S") if color else f"[{part}]" for part in parts[1::2]]
    return "".join(parts)


def _page(experiment: Experiment, system: str, metric: AnyMetric, color: bool) -> list[str]:
    """Return the one page of an experiment, line by line. A text that has no lines gives none."""
    if experiment.corpus.noun != "page" or len(lines := experiment.lines(system)[0]) < 2:
        return []
    prediction, reference = experiment.corpus.systems[system][0], experiment.corpus.references[0]
    # A model that loops adds thousands of lines.
    shown = [
        line for _, run in groupby(lines, lambda line: line.kind) for line in _folded(list(run))
    ]
    edits = experiment.scorer(metric).edits(
        [prediction[slice(*line.prediction)].rstrip("\n") for line, _ in shown],
        [str(reference)[slice(*line.reference)].rstrip("\n") for line, _ in shown],
        every_pair=True,
    )
    numbers = accumulate(line.kind != "added" for line, _ in shown)
    return [
        f"    {number if line.kind == 'read' else line.kind:>7}  {_sentence(edits, k, color)}"
        + f" … and {more} more lines" * bool(more)
        for k, ((line, more), number) in enumerate(zip(shown, map(int, numbers), strict=True))
    ]


def _folded(run: "list[Line]") -> "list[tuple[Line, int]]":
    """Return the lines to show of a run of one kind, each with how many are left out after it."""
    kept = run[:3] if run[0].kind == "added" else run
    return [(line, len(run) - len(kept) if line is kept[-1] else 0) for line in kept]


def _sentence(edits: Edits, row: int, color: bool) -> str:
    size = len(edits.references.normalized[row])
    length = int(edits.result.counts.reference_length[row])
    if size <= 2 * _SCREENFUL or length < 2:
        return format_pieces(pieces_of(edits, row), color)
    stretch = _worst_stretch(edits, row, length, max(1, length * _SCREENFUL // size))
    first, last = stretch.reference.start, stretch.reference.stop
    shown = format_pieces(pieces_of(edits, row, stretch), color)
    shown = "… " * (first > 0) + shown + " …" * (last < length)
    return f"units {first + 1:,} to {last:,} of {length:,}: {shown}"


def _worst_stretch(edits: Edits, row: int, length: int, width: int) -> Stretch:
    own = edits.of(row)
    places, ops = edits.ref_index[own], edits.op[own]
    densest = int(np.argmax(places.searchsorted(places + width) - np.arange(len(places))))
    middle = (places[densest] + places[places.searchsorted(places[densest] + width) - 1]) // 2
    start = max(0, min(int(middle) - width // 2, length - width))
    stop = start + width
    first, last = places.searchsorted([start, stop + (stop == length)]).tolist()
    ahead = np.cumsum(np.append(0, (ops == INSERTION).astype(int) - (ops == DELETION)))
    return Stretch(
        range(start, stop),
        range(start + ahead[first], stop + ahead[last]),
        slice(own.start + first, own.start + last),
    )
