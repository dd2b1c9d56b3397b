import numpy as np
from numpy.typing import NDArray

def tally(
    rows: NDArray[np.int32], shortest: int, cap: float, rates_empty: bool
) -> tuple[NDArray[np.float64], int, float, float, tuple[int, int, int]]: ...
