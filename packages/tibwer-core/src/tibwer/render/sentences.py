"""Every sentence of an experiment, as a file to analyse."""

import os
from collections.abc import Iterable, Iterator
from itertools import chain

from tibwer.experiment.systems import AnyMetric, ScoredSystems
from tibwer.model.tables import Record
from tibwer.read.formats import format_of
from tibwer.render.output import write_atomically
from tibwer.render.records import csv_line, json_text


def write_sentences(
    path: str | os.PathLike[str], experiment: ScoredSystems, metrics: Iterable[AnyMetric] = ("ser",)
) -> None:
    """Write ids, texts, counts and labels as .csv, .tsv or .jsonl: a row per metric and system."""
    write_atomically(path, _lines(_records(experiment, metrics), sentence_format(path)))


def sentence_format(path: str | os.PathLike[str]) -> str:
    format, extension = format_of(os.fspath(path)), os.path.splitext(path)[1]
    if extension not in ("", ".txt") and format not in ("csv", "tsv", "jsonl"):
        raise ValueError(f"{path}: cannot write {extension}; name a .csv, .tsv or .jsonl")
    return format


def _lines(records: Iterator[Record], format: str) -> Iterator[str]:
    if format == "jsonl":
        yield from (json_text(record) + "\n" for record in records)
    elif first := next(records, None):
        delimiter = "\t" if format == "tsv" else ","
        yield csv_line(first, delimiter)
        yield from (csv_line(record.values(), delimiter) for record in chain([first], records))


def _records(experiment: ScoredSystems, metrics: Iterable[AnyMetric]) -> Iterator[Record]:
    corpus = experiment.corpus
    for scorer in map(experiment.scorer, metrics):
        for name, result in experiment.results(scorer).items():
            predictions = experiment.predictions(name, scorer)
            for row, counts in enumerate(result["per_sentence"]):
                record = {
                    "id": str(corpus.ids[row]),
                    "system": name,
                    "metric": scorer.name,
                    "reference": corpus.references[row],
                    "prediction": predictions[row],
                    **counts,
                }
                for title, labels in corpus.labels.items():
                    record[f"label:{title}" if title in record else title] = labels[row]
                yield record
