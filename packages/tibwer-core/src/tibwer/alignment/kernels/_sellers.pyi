import numpy as np
from numpy.typing import NDArray

def distances_by_end(
    pattern: NDArray[np.uint32], text: NDArray[np.uint32]
) -> NDArray[np.int32]: ...
