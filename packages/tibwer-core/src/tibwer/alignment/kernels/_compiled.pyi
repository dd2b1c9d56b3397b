from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

PATHS: tuple[str, ...]

class CompiledAligner:
    def __init__(
        self, deletion_first: bool, path: str, poll: Callable[[], None] | None = None
    ) -> None: ...
    def count(
        self, ids: NDArray[np.uint32], offsets: NDArray[np.int64], systems: int = 1
    ) -> NDArray[np.int32]: ...
    def count_texts(
        self, systems: tuple[Sequence[str], ...], references: Sequence[str]
    ) -> NDArray[np.int32]: ...
    def trace(
        self, ids: NDArray[np.uint32], offsets: NDArray[np.int64]
    ) -> tuple[NDArray[np.int32], NDArray[np.int32]]: ...

class CharacterRate:
    def __init__(self, path: str, longest: int) -> None: ...
    def rate(self, prediction: object, reference: object, /) -> float | None: ...
