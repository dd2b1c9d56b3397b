"""The words of tibwer's own tagger."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from tibwer.extend import Units
from tibwer_segment.answers import Answer, Answers
from tibwer_segment.arguments import check_kind
from tibwer_segment.base import WordSegmenter
from tibwer_segment.tagger._compiled import find_words
from tibwer_segment.tagger.weights import Loaded, load_model, shipped_names


@dataclass(frozen=True, kw_only=True, eq=False)
class TaggerSegmenter(WordSegmenter):
    """Words from a small model that ships with tibwer, trained on Classical and Old Tibetan.

    It sees syllables alone, so punctuation and spaces change nothing, and it never fails on a text.
    `model` is the name of a shipped model, or the path of one that you trained. `cache` is a dict
    or the path of a file, and is slower than none.

    >>> TaggerSegmenter().segment("བླ་མའི་ཞལ་ནས། ༢༥")
    ['བླ་མ', '-འི་', 'ཞལ', 'ནས', '༢༥']
    """

    model: str | os.PathLike[str] = "classical-1"

    batch_size = 1 << 19  # the weights fill the cache anyway, and a text is cut once in a batch
    _name = "tagger"

    def __post_init__(self) -> None:
        super().__post_init__()
        fits = isinstance(self.model, str | os.PathLike)
        check_kind("model", self.model, fits, "a name or the path of a file")

    @cached_property
    def _loaded(self) -> Loaded:
        return load_model(self.model)

    @property
    def parallel(self) -> bool:  # type: ignore[override]
        return self.cache is None

    def prepare(self) -> None:
        self.describe()

    @cached_property
    def _description(self) -> str:
        name = f"model={self.model}," if self.model in shipped_names() else ""
        return f"tagger({name}sha256={self._loaded.fingerprint})"

    def describe(self) -> str:
        return self._description

    def encode(self, texts: Sequence[str]) -> Units:
        if self.cache is not None:
            return super().encode(texts)
        ids, offsets, decode, _ = find_words(self._loaded.model, tuple(texts))
        return Units(ids, offsets, decode, np.zeros(len(texts), bool))

    def spans(self, texts: Sequence[str], units: Units) -> NDArray[np.int64]:
        """A word runs from its first letter to its last, and an affix is its letters alone."""
        ids, offsets, decode, spans = find_words(self._loaded.model, tuple(texts))
        if self.cache is not None and not (
            np.array_equal(offsets, units.offsets)
            and list(map(decode, ids.tolist())) == list(map(units.decode, units.ids.tolist()))
        ):
            return super().spans(texts, units)  # words that the user put in the cache
        return spans.astype(np.int64)

    def _answer(self, texts: list[str]) -> Answers:
        ids, offsets, decode, _ = find_words(self._loaded.model, tuple(texts))
        words = np.array([decode(number) for number in range(len(decode))], object)[ids].tolist()
        rows = zip(texts, pairwise(offsets.tolist()), strict=True)
        yield [Answer(text, words[start:stop]) for text, (start, stop) in rows]
