"""The interface between a way of cutting text and the aligner."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tibwer.model.inputs.tokens import as_segments
from tibwer.model.tokens import Spans
from tibwer.text.units import Units, number_tokens


class Segmentation(NamedTuple):
    """The tokens of one text. `fallback` says that the segmenter failed, and these stand in."""

    tokens: Sequence[str]
    fallback: bool = False


class Segmenter(ABC):
    """A metric is a segmenter plus the aligner. Subclass this and pass an instance as `metric=`.

    Only `segment` is required.

    >>> import tibwer
    >>> class Clauses(Segmenter):
    ...     def segment(self, text):
    ...         return text.split("།")
    >>> tibwer.score("ཀ།ཁ", "ཀ།ག", metric=Clauses())["micro_wer"]
    0.5
    """

    unit: str = "wer"
    """Names the result's keys: `micro_wer` and `macro_wer`."""

    parallel: bool = False
    """Whether `encode` is cheap to start and safe in several threads. If so it is given small
    batches, from `workers` threads; if not, all the texts of a call at once."""

    batch_size: int | None = None
    """Roughly the code points in each of those batches, if not the usual number."""

    @abstractmethod
    def segment(self, text: str) -> Sequence[str]:
        """The tokens of one text."""

    def describe(self) -> str:
        """One line for the signature, naming every setting that can change a token."""
        return type(self).__qualname__

    def prepare(self) -> None:  # noqa: B027
        """Load now what the first text would, so that a bad setting fails before a long job."""

    def segment_many(self, texts: Sequence[str]) -> list[Segmentation]:
        """Segment each distinct text once. Override this to work in batches or to fall back."""
        name = f"the value of {type(self).__qualname__}.segment"
        found = {
            text: Segmentation(as_segments(self.segment(text), name))
            for text in dict.fromkeys(texts)
        }
        return [found[text] for text in texts]

    def encode(self, texts: Sequence[str]) -> Units:
        """The tokens of all texts as integers. Override this to skip the Python strings."""
        segmentations = self.segment_many(texts)
        units = number_tokens([segmentation.tokens for segmentation in segmentations])
        fallbacks = np.array([segmentation.fallback for segmentation in segmentations], bool)
        return units._replace(fallbacks=fallbacks)

    def spans(self, texts: Sequence[str], units: Units) -> Spans | None:
        """The start and end in its own text of each of `units`, which `encode` gave for `texts`.

        They must be in order and not overlap. With None, the tokens are looked up in their texts.
        An override must keep the name `units`.
        """
        return None

    def screen(
        self, predictions: Sequence[str], references: Sequence[str]
    ) -> NDArray[np.bool_] | None:
        """Which pairs to score, or None for all. The others are never segmented."""
        return None
