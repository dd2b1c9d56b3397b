"""All that core knows of the other distributions. Nothing is imported until it is used."""

import importlib
import importlib.util
import sys
from typing import TYPE_CHECKING, Any

from tibwer.model import errors

SEGMENT, STATS = "tibwer_segment", "tibwer_stats"

EXPORTS = {
    SEGMENT: (
        "BertSegmenter",
        "BotokSegmenter",
        "GeminiSegmenter",
        "TaggerSegmenter",
        "bert_segment",
        "bert_wer",
        "botok_segment",
        "botok_wer",
        "fallback_counts",
        "gemini_segment",
        "gemini_wer",
        "reset_fallback_counts",
        "tagger_wer",
        "wer",
        "word_segment",
    ),
    STATS: (
        "bootstrap_ci",
        "breakdown",
        "cis_overlap",
        "compare",
        "concentration",
        "consensus",
        "error_profile",
        "gini",
        "rank",
        "significance_matrix",
        "write_report",
    ),
}
"""The names that `tibwer` re-exports."""
OWNERS = {name: package for package, names in EXPORTS.items() for name in names}


def is_installed(package: str) -> bool:
    return importlib.util.find_spec(package) is not None


def load(package: str, needed_for: str) -> Any:
    """Import a sibling, or say what to install."""
    return errors.require(package, needed_for, package.replace("_", "-"))


class _Sibling:
    """A package that is imported when one of its names is first used."""

    def __init__(self, package: str) -> None:
        self._package = package

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return getattr(load(self._package, name), name)


if TYPE_CHECKING:
    import tibwer_segment
    import tibwer_stats

    segment, stats = tibwer_segment, tibwer_stats
else:
    segment, stats = _Sibling(SEGMENT), _Sibling(STATS)


def export(name: str) -> Any:
    """A name that `tibwer` re-exports. An absent sibling's names import, and fail when called."""
    package = OWNERS[name]
    if is_installed(package):
        # Kept, as finding it again would take longer than scoring one pair.
        found = vars(sys.modules["tibwer"])[name] = getattr(importlib.import_module(package), name)
        return found

    def missing(*args: object, **kwargs: object) -> Any:
        return getattr(load(package, f"tibwer.{name}"), name)(*args, **kwargs)

    missing.__name__ = missing.__qualname__ = name
    missing.__doc__ = f"Needs {package}, which is not installed."
    return missing
