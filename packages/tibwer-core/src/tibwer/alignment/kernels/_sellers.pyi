import numpy as np
from numpy.typing import NDArray

def distances_by_end(
    pattern: NDArray[np.uint32], text: NDArray[np.uint32]
) -> NDArray[np.int32]: ...
def place_lines(
    lines: NDArray[np.uint32], ends: list[int], text: NDArray[np.uint32], free_ends: bool
) -> list[tuple[int, int] | None]: ...
