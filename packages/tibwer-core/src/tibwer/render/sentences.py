"""Every sentence of an experiment, as a file to analyse.

It is built column by column, since a call for each cell would take far longer than scoring.
"""

import os
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np

from tibwer.experiment.experiment import Experiment
from tibwer.model.escaping import visible
from tibwer.model.result import SENTENCE_KEYS, Result
from tibwer.model.writing import write_atomically
from tibwer.render.findings import csv_line, json_text
from tibwer.scoring.scorer import AnyMetric

_BLOCK = 2048
_FORMATS = {"": "csv", ".txt": "csv", ".csv": "csv", ".tsv": "tsv"}
_FORMATS |= dict.fromkeys((".json", ".jsonl", ".ndjson"), "jsonl")
# A cell without any of these is written as it stands, in every format.
_SPECIAL = re.compile(
    '[\0-\x1f",\\\\=+\\-@\x7f-\x9f\u2028-\u202e\u2066-\u2069\uff1d\uff0b\uff0d\uff20]'
)
# What a terminal would obey. Line breaks, tabs and invisible letters stay, so texts score the same.
_CONTROL = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def write_sentences(
    path: str | os.PathLike[str], experiment: Experiment, metrics: Iterable[AnyMetric] = ("ser",)
) -> None:
    """Write ids, texts, counts and labels as .csv, .tsv or .jsonl: a row per metric and system."""
    listed = [metrics] if isinstance(metrics, str) else metrics
    write_atomically(path, _blocks(experiment, listed, sentence_format(path)))


def sentence_format(path: str | os.PathLike[str]) -> str:
    if (extension := os.path.splitext(path)[1].lower()) not in _FORMATS:
        raise ValueError(f"{path}: cannot write {extension}; name a .csv, .tsv or .jsonl")
    return _FORMATS[extension]


def _blocks(experiment: Experiment, metrics: Iterable[Any], format: str) -> Iterator[str]:
    corpus = experiment.corpus
    extra: dict[str, Sequence[Any]] = {}
    if corpus.times:
        extra["start"], extra["end"] = zip(*corpus.times, strict=True)
    keys = ["id", "system", "metric", "reference", "prediction", *SENTENCE_KEYS, *extra]
    extra |= {f"label:{k}" if k in keys else k: labels for k, labels in corpus.labels.items()}
    keys = list(dict.fromkeys([*keys, *extra]))
    cell: Callable[[Any], str] = json_text
    if format == "jsonl":
        glue = [f"{', ' if k else '{'}{json_text(key)}: " for k, key in enumerate(keys)] + ["}\n"]
    else:
        delimiter = "\t" if format == "tsv" else ","
        cell, glue = partial(_csv_cell, delimiter), ["", *[delimiter] * (len(keys) - 1), "\n"]
        yield delimiter.join(map(cell, keys)) + "\n"
    column = partial(_cells, cell=cell, quoted=format == "jsonl")
    for scorer in map(experiment.scorer, metrics):
        for name, result in experiment.results(scorer).items():
            texts = corpus.references, experiment.predictions(name, scorer)
            counts = _counts(result, cell, glue[6 : 5 + len(SENTENCE_KEYS)])
            for start in range(0, len(experiment), _BLOCK):
                rows = slice(start, start + _BLOCK)
                ids = column(list(map(str, corpus.ids[rows])))
                columns = [ids, *([cell(each)] * len(ids) for each in (name, scorer.name))]
                columns += [*(column(side[rows]) for side in texts), counts[rows].tolist()]
                columns += [column(values[rows]) for values in extra.values()]
                yield _join(columns, glue[:6] + glue[5 + len(SENTENCE_KEYS) :])


def _join(columns: list[Sequence[str]], glue: list[str]) -> str:
    parts = [part for each in glue for part in (each, "")][:-1]
    block = parts * len(columns[0])
    for k, cells in enumerate(columns):
        block[2 * k + 1 :: len(parts)] = cells
    return "".join(block)


def _counts(result: Result, cell: Callable[[Any], str], glue: list[str]) -> Any:
    """Each sentence's counts and rate as one piece of text. Few of them are distinct."""
    rows = np.ascontiguousarray(result._rows).view(np.int64)
    ranks = [np.unique(half, return_inverse=True)[1] for half in rows.T]
    _, first, which = np.unique(ranks[0] * len(rows) + ranks[1], True, True)
    sentences = (result["per_sentence"][row].values() for row in first.tolist())
    spelled = ["".join(map(str.__add__, ["", *glue], map(cell, values))) for values in sentences]
    return np.array(spelled, object)[which]


def _cells(values: Sequence[Any], cell: Callable[[Any], str], quoted: bool) -> Sequence[str]:
    if not {str}.issuperset(map(type, values)):
        return list(map(cell, values))
    codes = np.frombuffer("".join(values).encode("utf-16-le", "surrogatepass"), np.uint16)
    others = np.flatnonzero(np.bincount(codes[codes >> 8 != 0x0F]))  # few, in Tibetan text
    plain = [f'"{text}"' for text in values] if quoted else values
    if not (special := _SPECIAL.findall("".join(map(chr, others.tolist())))):
        return plain
    risky = re.compile(f"[{re.escape(''.join(special))}]").search
    return [cell(text) if risky(text) else same for text, same in zip(values, plain, strict=True)]


def _csv_cell(delimiter: str, value: object) -> str:
    if isinstance(value, int | float):
        return str(value)
    text = "" if value is None else _CONTROL.sub(lambda match: visible(match[0]), str(value))
    return text and csv_line([text], delimiter)[:-1]
