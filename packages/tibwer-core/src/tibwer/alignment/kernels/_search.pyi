import numpy as np
from numpy.typing import NDArray

from tibwer.alignment.oracle import Prices

def in_first_reading(steps: NDArray[np.uint32]) -> NDArray[np.bool_]: ...

class Search:
    def __init__(
        self,
        prices: Prices,
        deletion_first: bool,
        spellings: tuple[NDArray[np.uint32], NDArray[np.int64]] | None,
    ) -> None: ...
    def run(
        self,
        ids: NDArray[np.uint32],
        offsets: NDArray[np.int64],
        bounds: NDArray[np.int64],
        alphabet: int,
        choose_only: bool,
    ) -> tuple[NDArray[np.bool_], NDArray[np.int32], NDArray[np.int64]]: ...
