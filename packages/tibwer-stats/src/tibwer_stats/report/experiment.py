"""The texts of a report, checked before any slow work, and scored under each metric."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

import tibwer
from tibwer_stats.samples.labels import Labels, number_groups, number_labels

Systems: TypeAlias = tibwer.Texts | Mapping[Any, tibwer.Texts]
Column: TypeAlias = Labels | Mapping[Any, Any] | None

_SCORING_OPTIONS = {"normalize", "backend", "detail", *tibwer.ScoringOptions.__annotations__}


class Experiment(NamedTuple):
    systems: dict[str, tuple[str, ...]]
    references: tuple[str, ...]
    ids: list[Any]
    labels: list[Any] | None
    groups: list[Any] | None


class Run(NamedTuple):
    """One system under one metric, with what it takes to find the scored edits again."""

    result: tibwer.Result
    predictions: tuple[str, ...]
    references: tuple[str, ...]
    segmenter: tibwer.Segmenter
    normalize: tibwer.Normalization

    def edit_table(self) -> tibwer.EditTable:
        """The edits that make up the result's totals."""
        rows = np.flatnonzero(self.result.counted).tolist()
        return tibwer.edit_table(
            [self.predictions[row] for row in rows],
            [self.references[row] for row in rows],
            self.segmenter,
            normalize=self.normalize,
            tie_break=self.result.settings.tie_break,
        )

    def pieces(self, row: int) -> list[tibwer.Piece]:
        return tibwer.aligned_pieces(
            self.predictions[row],
            self.references[row],
            self.segmenter,
            normalize=self.normalize,
            tie_break=self.result.settings.tie_break,
        )


def read_experiment(
    predictions: Systems, references: tibwer.Texts, ids: Column, labels: Column, groups: Column
) -> Experiment:
    keys = list(references) if isinstance(references, Mapping) else None
    if isinstance(references, Iterator):
        references = list(references)
    systems, refs = {}, None
    for name, texts in _name_systems(predictions, keys is not None).items():
        if str(name) in systems:
            raise ValueError(f"predictions has two systems that read {str(name)!r}; rename one")
        try:
            systems[str(name)], refs = tibwer.pair_texts(texts, references)
        except (TypeError, ValueError) as error:
            raise type(error)(f"system {name!r}: {error}") from None
    if not refs:
        raise ValueError("predictions is empty; there is nothing to report")
    experiment = Experiment(
        systems,
        refs,
        _read_column(ids, "ids", keys, len(refs)) or keys or list(range(1, len(refs) + 1)),
        _read_column(labels, "labels", keys, len(refs)),
        _read_column(groups, "groups", keys, len(refs)),
    )
    number_groups(experiment.groups, len(refs))
    return experiment


def make_segmenters(
    metrics: str | tibwer.Segmenter | Sequence[str | tibwer.Segmenter], options: Mapping[str, Any]
) -> list[tibwer.Segmenter]:
    listed: list[Any] = [metrics] if isinstance(metrics, str | tibwer.Segmenter) else list(metrics)
    if not listed:
        raise ValueError("metrics is empty; name at least one, such as 'ser'")
    settings = {key: value for key, value in options.items() if key not in _SCORING_OPTIONS}
    workers = options.get("workers")
    return [tibwer.make_segmenter(metric, workers=workers, **settings) for metric in listed]


def score_systems(
    experiment: Experiment, segmenter: tibwer.Segmenter, options: Mapping[str, Any]
) -> dict[str, Run]:
    scoring = {key: value for key, value in options.items() if key in _SCORING_OPTIONS}
    runs = {}
    for name, predictions in experiment.systems.items():
        used = segmenter if segmenter.parallel else _Recording(segmenter)
        result = tibwer.score(predictions, experiment.references, used, **scoring)
        runs[name] = Run(result, predictions, experiment.references, used, options.get("normalize"))
    return runs


class _Recording(tibwer.Segmenter):
    """Keeps the tokens that were scored. Asked again, a model costs again and may answer anew."""

    def __init__(self, inner: tibwer.Segmenter) -> None:
        self.unit, self._inner = inner.unit, inner
        self._tokens: dict[str, list[str]] = {}

    def describe(self) -> str:
        return self._inner.describe()

    def screen(
        self, predictions: Sequence[str], references: Sequence[str]
    ) -> NDArray[np.bool_] | None:
        return self._inner.screen(predictions, references)

    def segment(self, text: str) -> Sequence[str]:
        return self._tokens[text]

    def encode(self, texts: Sequence[str]) -> tibwer.Units:
        if all(text in self._tokens for text in texts):
            return super().encode(texts)
        units = self._inner.encode(texts)
        tokens = list(map(units.decode, units.ids.tolist()))
        for text, (start, end) in zip(texts, pairwise(units.offsets.tolist()), strict=False):
            self._tokens[text] = tokens[start:end]
        return units


def _name_systems(predictions: Systems, keyed: bool) -> Mapping[Any, Any]:
    """Against references with keys, a mapping is one system's texts unless it holds mappings."""
    if isinstance(predictions, Mapping) and (
        not keyed or any(isinstance(texts, Mapping) for texts in predictions.values())
    ):
        return predictions
    return {"predictions": predictions}


def _read_column(column: Column, name: str, keys: list[Any] | None, size: int) -> list[Any] | None:
    if column is None:
        return None
    if isinstance(column, Mapping) and keys is not None:
        if absent := [key for key in keys if key not in column]:
            raise ValueError(f"{name} lacks the key {absent[0]!r}; give it those of references")
        column = [column[key] for key in keys]
    names, codes = number_labels(column, name, size)
    return [names[code] for code in codes]
