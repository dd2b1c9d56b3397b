"""Scoring each system of a report under each metric."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

import tibwer
from tibwer_stats.report.inputs import Inputs
from tibwer_stats.report.recording import Recording

_SCORING_OPTIONS = {"normalize", "backend", "detail", *tibwer.ScoringOptions.__annotations__}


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


def make_segmenters(
    metrics: str | tibwer.Segmenter | Sequence[str | tibwer.Segmenter], options: Mapping[str, Any]
) -> list[tibwer.Segmenter]:
    if "metric" in options:
        raise TypeError(
            f"a report takes metrics=, not metric=; write metrics={options['metric']!r}"
        )
    listed: list[Any] = [metrics] if isinstance(metrics, str | tibwer.Segmenter) else list(metrics)
    if not listed:
        raise ValueError("metrics is empty; name at least one, such as 'ser'")
    settings = {key: value for key, value in options.items() if key not in _SCORING_OPTIONS}
    workers = options.get("workers")
    try:
        return [tibwer.make_segmenter(metric, workers=workers, **settings) for metric in listed]
    except TypeError as error:
        if not settings or len(listed) == 1:
            raise
        raise TypeError(
            f"{error}; a segmenter's setting goes to every metric, so to give it to one, pass that "
            "one as an object, as in metrics=['ser', tibwer.make_segmenter('wer', strict=True)]"
        ) from None


def score_systems(
    inputs: Inputs, segmenter: tibwer.Segmenter, options: Mapping[str, Any]
) -> dict[str, Run]:
    scoring = {key: value for key, value in options.items() if key in _SCORING_OPTIONS}
    runs = {}
    for name, predictions in inputs.systems.items():
        used = segmenter if segmenter.parallel else Recording(segmenter)
        result = tibwer.score(predictions, inputs.references, used, **scoring)
        runs[name] = Run(result, predictions, inputs.references, used, options.get("normalize"))
    return runs
