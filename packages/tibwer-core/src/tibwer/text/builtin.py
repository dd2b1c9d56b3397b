"""The segmenters that need no dictionary or model."""

import re
from collections.abc import Sequence
from typing import ClassVar, TypeGuard

import numpy as np

from tibwer.model.inputs.texts import as_text
from tibwer.model.tokens import Spans
from tibwer.text._split import Splitter, decode_lines
from tibwer.text.segmenter import Segmenter
from tibwer.text.units import Units, code_points

SYLLABLE_DELIMITERS = "\u0f04-\u0f14\u0f34\u0f3a-\u0f3d\u0fd0-\u0fd4\u0fd9\u0fda"
"""What ends a syllable besides whitespace, as the inside of a regular expression's `[...]`."""

STACK_MARKS = (
    "\u0f18\u0f19\u0f35\u0f37\u0f39\u0f3e\u0f3f\u0f71-\u0f7e\u0f80-\u0f84\u0f86\u0f87"
    "\u0f8d-\u0fbc\u0fc6"
)
"""What stays on the stack before it, as in botok. The visarga is a stack of its own."""

_UP_TO_LAST_SPACE = "".join(map(chr, range(0x3001)))


def _characters(character_class: str) -> str:
    return "".join(re.findall(f"[{character_class}]", _UP_TO_LAST_SPACE))


class Characters(Segmenter):
    """Code points."""

    unit = "cer"
    parallel = True

    def describe(self) -> str:
        return "cer"

    def segment(self, text: str) -> list[str]:
        return list(text)

    def encode(self, texts: Sequence[str]) -> Units:
        return code_points(texts)

    def encode_lines(self, lines: bytes) -> Units:
        """As `encode`, for texts in UTF-8 that each end in LF."""
        return Units(*decode_lines(lines), chr)

    def spans(self, texts: Sequence[str], units: Units) -> Spans:
        starts = np.arange(len(units.ids)) - np.repeat(units.offsets[:-1], np.diff(units.offsets))
        return np.column_stack([starts, starts + 1])


class _Split(Segmenter):
    parallel = True
    _splitter: ClassVar[Splitter]

    def describe(self) -> str:
        return self.unit

    def segment(self, text: str) -> list[str]:
        return self._splitter.split(text)

    def encode(self, texts: Sequence[str]) -> Units:
        return Units(*self._splitter.number(tuple(texts)))

    def encode_lines(self, lines: bytes) -> Units:
        return Units(*self._splitter.number_lines(lines))

    def spans(self, texts: Sequence[str], units: Units) -> Spans:
        return self._splitter.spans(tuple(texts))


class Stacks(_Split):
    """A base character with its subjoined letters, vowels and marks."""

    unit = "stack"
    _splitter = Splitter(_characters(STACK_MARKS), attach=True)


class Syllables(_Split):
    """Runs of characters between whitespace, tseks, shads and other punctuation."""

    unit = "ser"
    batch_size = 1 << 19  # each batch has to meet every syllable anew
    _splitter = Splitter(_characters(rf"\s{SYLLABLE_DELIMITERS}"), attach=False)


class Whitespace(_Split):
    """The words of `str.split()`."""

    _splitter = Splitter(_characters(r"\s"), attach=False)

    def describe(self) -> str:
        return "whitespace"


def has_quick_routes(segmenter: Segmenter) -> TypeGuard[Characters | _Split]:
    """A subclass, or an instance that was changed, may cut otherwise, and so has none."""
    return type(segmenter) in (Characters, Stacks, Syllables, Whitespace) and not vars(segmenter)


def syllable_segment(text: str) -> list[str]:
    """The syllables of a text, without their delimiters.

    >>> syllable_segment("༄༅། །བོད་ཡིག")
    ['བོད', 'ཡིག']
    """
    return Syllables().segment(as_text(text, "text"))
