"""A segmenter that is asked only once for each text."""

import threading
from collections.abc import Sequence
from inspect import signature
from itertools import accumulate, pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tibwer.model.tokens import Spans
from tibwer.text.segmenter import Segmenter
from tibwer.text.units import Units, check_complete, renumber

_NUMBERING = threading.Lock()  # or two threads could give one number to two units


class _Known(NamedTuple):
    ids: NDArray[np.uint32]
    fallback: bool | None
    caveats: tuple[str, ...]


def remembering(segmenter: Segmenter) -> Segmenter:
    """Compiled segmenters are left as they are: they cut a text faster than it can be looked up."""
    compiled = segmenter.parallel and type(segmenter).encode is not Segmenter.encode
    return segmenter if compiled or isinstance(segmenter, _Remembered) else _Remembered(segmenter)


def own_spans(segmenter: Segmenter, texts: Sequence[str], units: Units) -> Spans | None:
    """A subclass from before `Segmenter.spans` may have a `spans` that means something else."""
    is_ours = callable(segmenter.spans) and "units" in signature(segmenter.spans).parameters
    return segmenter.spans(texts, units) if is_ours else None


class _Remembered(Segmenter):
    """Asked again, a model would cost again, and might answer anew."""

    def __init__(self, inner: Segmenter) -> None:
        self.unit, self._inner = inner.unit, inner
        self._known: dict[str, _Known] = {}
        self._numbers: dict[Any, int] = {}

    def describe(self) -> str:
        return self._inner.describe()

    def prepare(self) -> None:
        self._inner.prepare()

    def screen(
        self, predictions: Sequence[str], references: Sequence[str]
    ) -> NDArray[np.bool_] | None:
        return self._inner.screen(predictions, references)

    def spans(self, texts: Sequence[str], units: Units) -> Spans | None:
        return own_spans(self._inner, texts, units)

    def segment(self, text: str) -> Sequence[str]:
        units = self.encode([text])
        return list(map(units.decode, units.ids.tolist()))

    def encode(self, texts: Sequence[str]) -> Units:
        if not texts:
            return self._inner.encode(texts)
        if new := tuple(text for text in dict.fromkeys(texts) if text not in self._known):
            self._learn(new)
        ids, fallbacks, caveats = zip(*map(self._known.__getitem__, texts), strict=True)
        return Units(
            np.concatenate(ids),
            np.fromiter(accumulate(map(len, ids), initial=0), np.int64),
            list(self._numbers).__getitem__,
            None if fallbacks[0] is None else np.array(fallbacks),
            tuple(dict.fromkeys(caveat for each in dict.fromkeys(caveats) for caveat in each)),
        )

    def _learn(self, texts: tuple[str, ...]) -> None:
        units = self._inner.encode(texts)
        check_complete(units, len(texts))
        with _NUMBERING:
            ids = renumber(units, self._numbers).view(np.uint32)
        failed = [None] * len(texts) if units.fallbacks is None else units.fallbacks.tolist()
        bounds = pairwise(units.offsets.tolist())
        for text, (start, stop), fallback in zip(texts, bounds, failed, strict=True):
            self._known[text] = _Known(ids[start:stop], fallback, units.caveats)
