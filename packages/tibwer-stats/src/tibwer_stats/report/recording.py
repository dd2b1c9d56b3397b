"""A segmenter that asks a model only once for each text."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

import tibwer


class Recording(tibwer.Segmenter):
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
