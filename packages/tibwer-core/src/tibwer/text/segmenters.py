"""Cutting texts into units: the interface, and the segmenters that need no dictionary or model."""

import re
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import ClassVar, NamedTuple, TypeGuard

import numpy as np
from numpy.typing import NDArray

from tibwer.model.arguments import as_segments, as_text
from tibwer.model.tokens import Spans, Units, number_tokens
from tibwer.text._split import Splitter, copy_code_points

INVISIBLE = "\u00ad\u061c\u180e\u200b-\u200f\u202a-\u202e\u2060-\u2064\u2066-\u2069\ufeff"
"""The soft hyphen, zero-width characters, marks of direction, and the byte order mark."""

SYLLABLE_DELIMITERS = "\u0f04-\u0f14\u0f34\u0f3a-\u0f3d\u0fd0-\u0fd4\u0fd9\u0fda" + INVISIBLE
"""What ends a syllable besides whitespace, as the inside of a regular expression's `[...]`."""

STACK_MARKS = (
    "\u0f18\u0f19\u0f35\u0f37\u0f39\u0f3e\u0f3f\u0f71-\u0f7e\u0f80-\u0f84\u0f86\u0f87"
    "\u0f8d-\u0fbc\u0fc6"
)
"""What stays on the stack before it, as in botok. The visarga is a stack of its own."""

WHITESPACE = "\t-\r\x1c-\x20\x85\xa0\u1680\u2000-\u200a\u2028\u2029\u202f\u205f\u3000"
"""What `str.split` cuts at."""

TSEK = "\u0f0b"
DELIMITER = rf"[\s{SYLLABLE_DELIMITERS}]"
LETTER = rf"[^\s{SYLLABLE_DELIMITERS}]"


def characters_of(ranges: str) -> str:
    """Write out the inside of a regular expression's `[...]`.

    >>> characters_of("a-cx")
    'abcx'
    """
    pairs = re.findall("(?s)(.)(?:-(.))?", ranges)
    return "".join(chr(code) for a, b in pairs for code in range(ord(a), ord(b or a) + 1))


class Segmentation(NamedTuple):
    """The tokens of one text. `fallback` says that the segmenter failed, and these stand in."""

    tokens: Sequence[str]
    fallback: bool = False


class Segmenter(ABC):
    """Cuts texts into the units of a metric.

    Subclass it and pass an instance as `metric=`. Only `segment` is required.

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
        """
        return None

    def screen(
        self, predictions: Sequence[str], references: Sequence[str]
    ) -> NDArray[np.bool_] | None:
        """Which pairs to score, or None for all. The others are never segmented."""
        return None


def encode_all(segmenter: Segmenter, texts: Sequence[str]) -> Units:
    """Call `segmenter.encode`, and check that it answered for every text."""
    units = segmenter.encode(texts)
    if len(units.offsets) != len(texts) + 1:
        raise ValueError("the segmenter did not return units for every text")
    return units


def code_points(texts: Sequence[str]) -> Units:
    """The code points of the texts, as units."""
    return Units(*copy_code_points((tuple(texts),)), chr)


class BuiltIn(Segmenter):
    """A compiled segmenter, which can cut code points that were never made into strings."""

    parallel = True
    batch_size = 1 << 19  # each batch has to number its units anew
    _splitter: ClassVar[Splitter]

    def describe(self) -> str:
        return self.unit

    def segment(self, text: str) -> list[str]:
        return self._splitter.split(text)

    def encode(self, texts: Sequence[str]) -> Units:
        return self.encode_codes(*copy_code_points((tuple(texts),)))

    def encode_codes(self, codes: NDArray[np.uint32], offsets: NDArray[np.int64]) -> Units:
        """Do as `encode`, for texts given as code points. The arrays may be changed."""
        return Units(*self._splitter.number(codes, offsets))

    def spans(self, texts: Sequence[str], units: Units) -> Spans:
        return self._splitter.spans(tuple(texts))


class Characters(BuiltIn):
    """Code points."""

    unit = "cer"

    def segment(self, text: str) -> list[str]:
        return list(text)

    def encode_codes(self, codes: NDArray[np.uint32], offsets: NDArray[np.int64]) -> Units:
        return Units(codes, offsets, chr)

    def spans(self, texts: Sequence[str], units: Units) -> Spans:
        starts = np.arange(len(units.ids)) - np.repeat(units.offsets[:-1], np.diff(units.offsets))
        return np.column_stack([starts, starts + 1])


class Stacks(BuiltIn):
    """A base character with its subjoined letters, vowels and marks."""

    unit = "stack"
    _splitter = Splitter(characters_of(STACK_MARKS), attach=True)


class Syllables(BuiltIn):
    """Runs of characters between whitespace, tseks, shads and other punctuation."""

    unit = "ser"
    _splitter = Splitter(characters_of(WHITESPACE + SYLLABLE_DELIMITERS), attach=False)


class Bag(Syllables):
    """Syllables, under the name of the rate that ignores their order."""

    unit = "bag"


class Whitespace(BuiltIn):
    """The words of `str.split()`."""

    _splitter = Splitter(characters_of(WHITESPACE), attach=False)

    def describe(self) -> str:
        return "whitespace"


def is_built_in(segmenter: Segmenter) -> TypeGuard[BuiltIn]:
    """Whether it is one of ours, unchanged. A user's subclass may cut otherwise."""
    return type(segmenter) in (Characters, Stacks, Syllables, Bag, Whitespace) and not vars(
        segmenter
    )


def syllable_segment(text: str) -> list[str]:
    """The syllables of a text, without their delimiters.

    >>> syllable_segment("༄༅། །བོད་ཡིག")
    ['བོད', 'ཡིག']
    """
    return Syllables().segment(as_text(text, "text"))


def repetition_ratio(text: str) -> float:
    """A text's length over its distinct characters, which is high when a model has collapsed.

    It grows with length, even in ordinary text.

    >>> repetition_ratio("ཀ་ཀ་ཀ་")
    3.0
    """
    return len(text) / len(set(text)) if as_text(text, "text") else 0.0


def is_degenerate(text: str, threshold: float = 10.0) -> bool:
    """Whether the repetition ratio is above `threshold`.

    >>> is_degenerate("ཀ་" * 11)
    True
    """
    return repetition_ratio(text) > threshold
