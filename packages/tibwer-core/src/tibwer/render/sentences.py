"""An experiment sentence by sentence: the worst ones to look at, or all of them to analyse."""

from collections.abc import Iterator
from itertools import chain

from tibwer.experiment.findings import Experiment, Record
from tibwer.model.escaping import visible
from tibwer.render.alignment import format_alignment
from tibwer.render.records import csv_line, json_text


def worst_sentences(experiment: Experiment, count: int, color: bool) -> str:
    """Each subject's sentences with the highest rates under the first metric, and their edits."""
    corpus, scores = experiment.corpus, experiment.scores[0]
    options = {key: experiment.options[key] for key in ("normalize", "tie_break")}
    lines = []
    for name in experiment.subjects:
        result = scores.results[name]
        edits, lengths = result.counts.edits, result.counts.reference_length
        worst = [row for row in result.worst(count) if edits[row]]
        lines.append(f"worst {len(worst)} of {visible(name)} by {scores.title}")
        for row in worst:
            id = corpus.ids[row]
            label = visible(id) if isinstance(id, str) else f"line {id}"
            pair = corpus.systems[name][row], corpus.references[row]
            rate = f"{result.rates[row]:.4f}" if lengths[row] else "no reference"
            lines.append(f"  {label}  {rate}  ({edits[row]} / {lengths[row]})")
            lines.append(f"    {format_alignment(*pair, scores.segmenter, color=color, **options)}")
        lines.append("")
    return "\n".join(lines)


def sentence_lines(experiment: Experiment, format: str) -> Iterator[str]:
    """The lines of a file with a record per metric, system and sentence."""
    records = _records(experiment)
    if format == "jsonl":
        yield from (json_text(record) + "\n" for record in records)
    elif first := next(records, None):
        delimiter = "\t" if format == "tsv" else ","
        yield csv_line(first, delimiter)
        yield from (csv_line(record.values(), delimiter) for record in chain([first], records))


def _records(experiment: Experiment) -> Iterator[Record]:
    corpus = experiment.corpus
    for scores in experiment.scores:
        for name, result in scores.results.items():
            for row, counts in enumerate(result["per_sentence"]):
                record = {
                    "id": str(corpus.ids[row]),
                    "system": name,
                    "metric": scores.metric,
                    "reference": corpus.references[row],
                    "prediction": corpus.systems[name][row],
                    **counts,
                }
                for title, labels in corpus.labels.items():
                    record[f"label:{title}" if title in record else title] = labels[row]
                yield record
