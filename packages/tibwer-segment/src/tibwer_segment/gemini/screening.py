"""The repetition filter, which keeps the output of a collapsed model from the server."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

import tibwer
from tibwer.extend import option, warn


def screen_pairs(
    predictions: Sequence[str], references: Sequence[str], ratio: float, window: int | None
) -> NDArray[np.bool_]:
    """Which pairs to score."""
    dropped = {text for text in {*predictions, *references} if _collapsed(text, ratio, window)}
    kept = np.array(list(map(dropped.isdisjoint, zip(predictions, references, strict=True))), bool)
    if dropped:
        remedy = f"None for {option('max_repetition_ratio')} keeps every line"
        if not window:
            remedy = f"{option('repetition_window', 200)} keeps ordinary long lines, and {remedy}"
        warn(
            f"the repetition filter dropped {np.count_nonzero(~kept)} of {len(kept)} sentences, so "
            f"this rate covers only the rest; {remedy}"
        )
    return kept


def _collapsed(text: str, ratio: float, window: int | None) -> bool:
    if window is None or len(text) <= window:
        return tibwer.is_degenerate(text, ratio)
    starts = [*range(0, len(text) - window, window), len(text) - window]
    return any(tibwer.is_degenerate(text[start : start + window], ratio) for start in starts)
