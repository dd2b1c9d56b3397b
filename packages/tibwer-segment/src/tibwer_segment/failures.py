"""What happens when a segmenter cannot handle a text."""

import reprlib
from collections import Counter
from typing import Literal

from tibwer.extend import option, warn
from tibwer_segment.loading import Lock

OnError = Literal["fallback", "raise"]

_counts: Counter[str] = Counter()
_lock = Lock()


class SegmentationError(ValueError):
    """A segmenter failed on one text, and `on_error` is "raise"."""

    def __str__(self) -> str:
        return f"{super().__str__()}; {option('on_error', 'fallback')} scores its syllables instead"


def failure(segmenter: str, text: str, reason: str) -> SegmentationError:
    return SegmentationError(f"{segmenter} cannot segment {reprlib.repr(text)}: {reason}")


def warn_of_fallbacks(segmenter: str, count: int, total: int, first: Exception) -> None:
    cause = first.args[0] if isinstance(first, SegmentationError) else summarize(first)
    warn(
        f"{segmenter} failed on {count} of {total} texts, which are split into syllables instead "
        f"of words; {option('on_error', 'raise')} stops at a failure. The first: {cause}"
    )


def summarize(error: Exception, secret: str | None = None) -> str:
    """One line about an error, without the secret."""
    line = f"{type(error).__name__}: {error}"
    return " ".join((line.replace(secret, "<key>") if secret else line).split())[:300]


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
