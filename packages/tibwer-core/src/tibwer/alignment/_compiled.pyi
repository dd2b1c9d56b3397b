from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

PATHS: tuple[str, ...]

class CompiledAligner:
    def __init__(
        self, deletion_first: bool, path: str, poll: Callable[[], None] | None = None
    ) -> None: ...
    def count(self, ids: NDArray[np.uint32], offsets: NDArray[np.int64]) -> NDArray[np.int32]: ...
    def count_systems(
        self, systems: tuple[tuple[str, ...], ...], references: tuple[str, ...]
    ) -> NDArray[np.int32]: ...
    def count_texts(
        self, predictions: tuple[str, ...], references: tuple[str, ...]
    ) -> NDArray[np.int32]: ...
    def trace(
        self, ids: NDArray[np.uint32], offsets: NDArray[np.int64]
    ) -> tuple[NDArray[np.int32], NDArray[np.int32]]: ...

class CharacterRate:
    def __init__(self, path: str, cap: float, longest: int) -> None: ...
    def rate(self, prediction: object, reference: object, /) -> float | None: ...
