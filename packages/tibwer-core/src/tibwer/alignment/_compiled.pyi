from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

PATHS: tuple[str, ...]

class CompiledAligner:
    def __init__(
        self, deletion_first: bool, path: str, poll: Callable[[], None] | None = None
    ) -> None: ...
    def count(self, ids: NDArray[np.uint32], offsets: NDArray[np.int64]) -> NDArray[np.int32]: ...
    def count_texts(
        self, predictions: tuple[str, ...], references: tuple[str, ...]
    ) -> NDArray[np.int32]: ...
    def trace(
        self, ids: NDArray[np.uint32], offsets: NDArray[np.int64]
    ) -> tuple[NDArray[np.int32], NDArray[np.int32]]: ...

def text_distance(prediction: str, reference: str, path: int) -> int: ...
