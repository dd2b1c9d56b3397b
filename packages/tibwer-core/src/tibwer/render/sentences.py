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
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tibwer.experiment.experiment import Experiment
from tibwer.model.errors import InputError, option
from tibwer.model.escaping import visible
from tibwer.model.result import SENTENCE_KEYS, Result
from tibwer.model.writing import write_atomically
from tibwer.read.corpus import Corpus
from tibwer.render.media import media_sources
from tibwer.render.records import csv_line, json_text
from tibwer.scoring.scorer import AnyMetric
from tibwer.text.markup import WILDCARD_MARK, plain_reading

_BLOCK = 2048
_FORMATS = {"": "csv", ".txt": "csv", ".csv": "csv", ".tsv": "tsv"}
_FORMATS |= dict.fromkeys((".json", ".jsonl", ".ndjson"), "jsonl")
_DELIMITERS = {"csv": ",", "tsv": "\t"}
_IMAGE = re.compile(r"(?i)\.(png|jpe?g|jp2|tiff?|webp)$")
_OF_A_SCAN = ("volume", "folio", "page", "line")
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
    Rows above `max_rate` are left out, as are those that lack a whole text or a source.
    """
    corpus, format, rates = experiment.corpus, sentence_format(path), row_rates(experiment, metric)
    media = media or ("audio_filepath" if "audio_filepath" in corpus.labels else None)
    sources = media_sources(corpus, media) if media else None
    records: list[dict[str, Any]] = []
    for row in np.flatnonzero(rates <= (math.inf if max_rate is None else max_rate)).tolist():
        text = plain_reading(str(corpus.references[row]), corpus.markup).strip()
        place = _place(corpus, row, sources[row] if sources else None)
        is_whole = not (corpus.markup and WILDCARD_MARK in str(corpus.references[row]))
        if text and is_whole and place is not None:
            rate = round(float(rates[row]), 6)
            records.append({"id": str(corpus.ids[row]), "text": text, "rate": rate, **place})
    _check_clips(records)
    if format == "jsonl":
        lines = map(json_text, records)
    else:
        delimiter, keys = _DELIMITERS[format], dict.fromkeys(chain(["id", "text"], *records))
        rows = chain([keys], (map(record.get, keys) for record in records))
        lines = map(delimiter.join, (map(partial(_csv_cell, delimiter), row) for row in rows))
    write_atomically(path, (line + "\n" for line in lines))
    return Exported(len(records), sum(record.get("duration", 0) for record in records) / 3600)


def row_rates(experiment: Experiment, metric: AnyMetric) -> NDArray[np.float64]:
    """Rate each row by the system that agrees best, or against a consensus by the mean of all."""
    each = [experiment.result(name, metric).rates for name in experiment.subjects]
    is_consensus = experiment.scorer(metric).settings.is_consensus
    return np.asarray(np.mean(each, axis=0) if is_consensus else np.fmin.reduce(each))


def _place(corpus: Corpus, row: int, source: str | None) -> dict[str, Any] | None:
    """Say where a row's sound or image is. It is None if the row can have none."""
    labels = {key: values[row] for key, values in corpus.labels.items()}
    if corpus.noun == "page" or labels.keys() >= {"page", "line"} or _IMAGE.search(source or ""):
        place = {"image_filepath": source} | {key: labels.get(key) for key in _OF_A_SCAN}
    else:
        place = {"audio_filepath": source} | _clip(corpus, row, labels, source or "")
    # A line that the engine dropped has no number, and NeMo takes no duration for the whole file.
    if source == "" or place.get("line") == "" or place.get("duration") == 0:
        return None
    return {key: value for key, value in place.items() if value is not None}


def _clip(corpus: Corpus, row: int, labels: dict[str, Any], source: str) -> dict[str, Any]:
    """Find the offset and duration of a row: in its times, its labels, or else its WAV file."""
    import wave

    if corpus.times:
        start, end = corpus.times[row]
        return {"offset": float(start), "duration": round(end - start, 6)}
    with suppress(KeyError, TypeError, ValueError):
        duration = _seconds(labels.get("duration") or labels["audio_duration"])
        if 0 <= duration < math.inf:
            return {"offset": _seconds(labels.get("offset") or 0), "duration": duration}
    with suppress(OSError, EOFError, ZeroDivisionError, wave.Error):
        if source.lower().endswith(".wav"):
            with wave.open(source) as sound:
                return {"offset": 0.0, "duration": sound.getnframes() / sound.getframerate()}
    return {}


def _seconds(cell: object) -> float:
    return float(str(cell).replace(",", "."))  # as Excel writes them in much of the world


def _check_clips(records: list[dict[str, Any]]) -> None:
    """Refuse to pair the same sound with several texts, as when lines have no times."""
    seen: dict[object, str] = {}
    for record in records:
        clip = tuple(map(record.get, ("audio_filepath", "offset", "duration")))
        if clip[0] and not clip[1] and seen.setdefault(clip, record["id"]) != record["id"]:
            raise InputError(
                f"the rows {seen[clip]!r} and {record['id']!r} would both get all of {clip[0]}; "
                "give each its own sound, or for a recogniser's times pass ",
                option("split", "reference"),
            )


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
        delimiter = _DELIMITERS[format]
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
    """Return each sentence's counts and rate as one piece of text. Few of them are distinct."""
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
