import numpy as np
from numpy.typing import NDArray

def tally(
    counts: NDArray[np.int32], shortest: int, cap: float
) -> tuple[NDArray[np.float64], int, tuple[int, int, int, int]]: ...
