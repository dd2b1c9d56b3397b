"""The rows of an experiment as a file: to analyse, or to train on.

The first is built column by column, since a call for each cell would take far longer than scoring.
"""

import math
import os
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import chain
from typing import Any, NamedTuple, cast

import numpy as np

from tibwer.experiment.experiment import Experiment
from tibwer.model.escaping import visible
from tibwer.model.result import SENTENCE_KEYS, Result
from tibwer.model.writing import write_atomically
from tibwer.read.corpus import Corpus
from tibwer.read.media import media_sources
from tibwer.render.findings import csv_line, json_text
from tibwer.scoring.scorer import AnyMetric
from tibwer.text.markup import plain_reading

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


class Exported(NamedTuple):
    """How much `write_export` kept. The hours are 0 where no durations are known."""

    rows: int
    hours: float


def write_export(
    path: str | os.PathLike[str],
    experiment: Experiment,
    metric: AnyMetric = "ser",
    *,
    max_rate: float | None = None,
    media: str | None = None,
) -> Exported:
    """Write the references as training pairs: a manifest in .jsonl, or a .csv or .tsv.

    A row's rate is that of the system which agrees best, or against a consensus the mean of all.
    Rows without a reference, and those above `max_rate`, are left out.
    """
    corpus, scorer, format = experiment.corpus, experiment.scorer(metric), sentence_format(path)
    each = [experiment.result(name, scorer).rates for name in experiment.subjects]
    rates = np.mean(each, axis=0) if scorer.settings.is_consensus else np.fmin.reduce(each)
    media = media or ("audio_filepath" if "audio_filepath" in corpus.labels else None)
    sources = media_sources(corpus, media) if media else None
    is_image = corpus.noun == "page" or "line" in corpus.labels
    records = []
    for row in np.flatnonzero(rates <= (math.inf if max_rate is None else max_rate)).tolist():
        text = plain_reading(str(corpus.references[row]), corpus.markup).strip()
        record = {"id": str(corpus.ids[row]), "text": text, "rate": round(float(rates[row]), 6)}
        if sources:
            record["image_filepath" if is_image else "audio_filepath"] = sources[row]
        record |= _clip(corpus, row, sources[row] if sources else "")
        places = ("volume", "folio", "page", "line") if is_image else ()
        records.append(
            record | {key: corpus.labels[key][row] for key in places if key in corpus.labels}
        )
    if format == "jsonl":
        write_atomically(path, (json_text(record) + "\n" for record in records))
    else:
        delimiter, keys = (
            "\t" if format == "tsv" else ",",
            dict.fromkeys(chain(["id", "text"], *records)),
        )
        cells = (map(record.get, keys) for record in records)
        write_atomically(
            path,
            (
                delimiter.join(_csv_cell(delimiter, c) for c in row) + "\n"
                for row in chain([keys], cells)
            ),
        )
    seconds = sum(cast(float, record.get("duration", 0)) for record in records)
    return Exported(len(records), seconds / 3600)


def _clip(corpus: Corpus, row: int, source: str) -> dict[str, float]:
    """The offset and duration of a row: from its times, its labels, or else its WAV file."""
    import wave

    if corpus.times:
        start, end = corpus.times[row]
        return {"offset": float(start), "duration": round(end - start, 6)}
    with suppress(KeyError, ValueError):
        offset = corpus.labels["offset"][row] if "offset" in corpus.labels else 0
        return {"offset": float(offset or 0), "duration": float(corpus.labels["duration"][row])}
    with suppress(OSError, EOFError, ZeroDivisionError, wave.Error):
        if source.lower().endswith(".wav"):
            with wave.open(source) as sound:
                return {"offset": 0.0, "duration": sound.getnframes() / sound.getframerate()}
    return {}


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
