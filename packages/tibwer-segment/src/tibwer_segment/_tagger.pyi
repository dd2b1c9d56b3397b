from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

from tibwer_segment._matcher import Vocabulary

WINDOW: int
LONGEST_RUN: int
AFFIX_ROWS: int
SHARED_ROWS: int
SPELLING_ROWS: int
SCORES: int
HIDDEN: int
NETWORK_SCALE: int

class Tag(IntEnum):
    BEGIN = 0
    MIDDLE = 1
    END = 2
    SINGLE = 3
    CUT = 4

class RunTable:
    def __init__(self, keys: NDArray[np.uint64], rows: NDArray[np.uint16]) -> None: ...

class Model:
    def __init__(
        self,
        *,
        keys: NDArray[np.uint64],
        rows: NDArray[np.uint16],
        network: NDArray[np.int8],
        output: NDArray[np.int8],
        memory: NDArray[np.int8],
    ) -> None: ...

def find_words(
    model: Model, texts: tuple[str, ...]
) -> tuple[NDArray[np.uint32], NDArray[np.int64], Vocabulary, NDArray[np.int32]]: ...
def host_of(syllable: str) -> str: ...
def find_features(
    lexicon: RunTable, texts: tuple[str, ...]
) -> tuple[NDArray[np.int32], NDArray[np.int32]]: ...
def best_tags(scores: NDArray[np.int32], offsets: NDArray[np.int64]) -> NDArray[np.uint8]: ...
