"""What happens when a segmenter cannot handle a text."""

import reprlib
from collections import Counter
from typing import Literal

from tibwer_segment.locks import Lock

OnError = Literal["fallback", "raise"]

_counts: Counter[str] = Counter()
_lock = Lock()


class SegmentationError(ValueError):
    """A segmenter failed on one text, and `on_error` is "raise"."""


def failure(segmenter: str, text: str, reason: str) -> SegmentationError:
    return SegmentationError(
        f"{segmenter} cannot segment {reprlib.repr(text)}: {reason}; "
        'on_error="fallback" scores its syllables instead'
    )


def count_fallbacks(segmenter: str, count: int) -> None:
    if count:
        with _lock:
            _counts[segmenter] += count


def fallback_counts() -> dict[str, int]:
    """How many texts have fallen back to syllables in this process, by segmenter."""
    with _lock:
        return dict(_counts)


def reset_fallback_counts() -> dict[str, int]:
    """Set the counts to zero, and return what they were.

    >>> _ = reset_fallback_counts()
    >>> fallback_counts()
    {}
    """
    with _lock:
        counts = dict(_counts)
        _counts.clear()
    return counts
