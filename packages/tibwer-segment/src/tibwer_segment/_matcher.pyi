from collections.abc import Iterable
from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

class Class(IntEnum):
    LETTER = 0
    VISARGA = 1
    TSEK = 2
    SPACE = 3
    PUNCTUATION = 4
    DIGIT = 5
    SYMBOL = 6
    PRECOMPOSED = 7
    LATIN = 8
    CJK = 9
    OTHER = 10
    UNASSIGNED = 11

class Mark(IntEnum):
    WHITESPACE = 1
    DELIMITER = 2
    FOREIGN = 4
    INVISIBLE = 8

class Role(IntEnum):
    IN_TRIE = 1
    WORD = 2
    AFFIXED = 4
    DAGDRA = 8

class Symbols:
    def add(self, syllables: Iterable[str]) -> int: ...
    def own_keys(self) -> list[int]: ...

class Lexicon:
    def __init__(
        self,
        keys: NDArray[np.uint64],
        entries: NDArray[np.uint32],
        classes: NDArray[np.uint8],
        marks: NDArray[np.uint8],
    ) -> None: ...

class Vocabulary:
    def __len__(self) -> int: ...
    def __call__(self, number: int) -> str: ...

def find_words(
    lexicon: Lexicon, texts: tuple[str, ...], mode: str, spans: NDArray[np.int64] | None = None
) -> tuple[NDArray[np.uint32], NDArray[np.int64], Vocabulary, NDArray[np.bool_]]: ...
