"""What the file holds: every sentence that fits, and the tables. blobs.js reads it."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

import tibwer
from tibwer.experiment.findings import Scores
from tibwer.extend import visible
from tibwer_stats.rendering.cells import label_text
from tibwer_stats.report.blobs import Blobs
from tibwer_stats.report.markup import templates
from tibwer_stats.report.media import Source
from tibwer_stats.report.sentences import Sentences
from tibwer_stats.report.tables import pack_table
from tibwer_stats.report.views import view_errors

_MOST_SENTENCES = 100_000
_MOST_BYTES = 29_000_000  # which leaves room for the rest of a 30 MB page


class Contents(NamedTuple):
    sentences: int
    blobs: list[str]
    """The last one says what the others are."""


def fit_contents(
    findings: tibwer.Findings, sources: Sequence[Source] | None, max_sentences: int | None
) -> Contents:
    """The same sentences for all systems: all, or as many of the worst as are asked for or fit."""
    worst = _worst_first(findings.scores[0])
    size = min(len(worst), _MOST_SENTENCES if max_sentences is None else max_sentences)
    while True:
        blobs = _pack(findings, sources, np.sort(worst[:size]))
        taken = sum(map(len, blobs))
        if taken <= _MOST_BYTES or size <= 1 or max_sentences is not None:
            return Contents(size, blobs)
        size = max(1, int(size * 0.95 * _MOST_BYTES / taken))


def _metric_names(findings: tibwer.Findings) -> list[str]:
    """For the page's address. One metric may come twice, with other settings."""
    names = [visible(scores.metric) for scores in findings.scores]
    return [f"{name}-{k + 1}" if name in names[:k] else name for k, name in enumerate(names)]


def _worst_first(scores: Scores) -> NDArray[np.intp]:
    badness = sum(np.nan_to_num(result.rates) for result in scores.results.values())
    return np.argsort(np.negative(badness), kind="stable")


def _pack(
    findings: tibwer.Findings, sources: Sequence[Source] | None, rows: NDArray[np.intp]
) -> list[str]:
    blobs = Blobs()
    sentences = Sentences(blobs, rows)
    analyses: dict[str, Any] = {"summary": findings.summary, **findings.analyses}
    tables = [
        pack_table(table, blobs, rows, title=table.title or name, ticks=name == "audit")
        for name, table in analyses.items()
        if table is not None
    ]
    common = list(range(len(tables)))
    metrics = []
    for name, scores in zip(_metric_names(findings), findings.scores, strict=True):
        shown, slices = list(common), len(tables)
        if scores.breakdown is not None:
            title = f"Every system by {findings.by}"
            tables.append(pack_table(scores.breakdown, blobs, rows, title=title) | {"whole": True})
            shown += [slices] * (len(scores.results) > 1)
        units = scores.scorer.units
        metrics.append(
            {
                "name": name,
                "units": units,
                "match": "anywhere" if units in ("characters", "stacks") else "whole",
                "tables": shown,
                "runs": [_run(findings, scores, s, slices, sentences) for s in scores.results],
            }
        )
    about = _about(findings, sources, rows.tolist())
    texts = [*about["ids"], *(text for label in about["labels"] for text in set(label))]
    texts += [text for kind, text in about["media"] or () if kind == "text"]
    characters = sorted(sentences.characters.union("".join(texts)))
    blobs.json(
        {
            "about": blobs.json(about),
            "best": visible(findings.scores[0].in_order(findings.resampling["statistic"])[0]),
            "metrics": metrics,
            "tables": tables,
            "texts": sentences.texts,
            "alphabet": sentences.alphabet,
            "characters": characters,
            "spelled": {c: visible(c) for c in characters if visible(c) != c},
            "delimiters": tibwer.SYLLABLE_DELIMITERS,
        }
    )
    return blobs.encoded


def _run(
    findings: tibwer.Findings, scores: Scores, system: str, slices: int, sentences: Sentences
) -> dict[str, Any]:
    """One system under one metric. `slices` is the number of the table that breaks it down."""
    errors = view_errors(findings.experiment.edits(system, scores.scorer))
    records = [] if scores.breakdown is None else scores.breakdown.records()
    own = {f"{slices}.{k}": r for k, r in enumerate(records) if r.get("system", system) == system}
    template = templates().get_template("errors.html")
    panel = template.render(errors=errors, scores=scores, slices=own, findings=findings)
    return sentences.add(errors.edits, errors.listed) | {
        "system": visible(system),
        "commonest": [edit.key for edit in errors.commonest],
        "panel": sentences.blobs.json(panel),
    }


def _about(
    findings: tibwer.Findings, sources: Sequence[Source] | None, rows: list[int]
) -> dict[str, Any]:
    experiment = findings.experiment
    ids, times = experiment.corpus.ids, experiment.corpus.times
    names = dict.fromkeys(filter(None, [findings.by, findings.resampling["cluster"]]))
    labels = [experiment.label(name) for name in names if name in experiment.corpus.labels]
    return {
        "ids": [str(ids[row]) for row in rows],
        "labels": [[label_text(label[row]) for row in rows] for label in labels],
        "times": times and [times[row] for row in rows],
        "media": sources and [sources[row] for row in rows],
    }
