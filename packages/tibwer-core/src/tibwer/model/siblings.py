"""All that core knows of the other distributions. Nothing is imported until it is used."""

import importlib
import importlib.util
from typing import Any, NoReturn

EXPORTS = {
    "tibwer_segment": (
        "BertSegmenter",
        "BotokSegmenter",
        "GeminiSegmenter",
        "bert_segment",
        "bert_wer",
        "botok_segment",
        "botok_wer",
        "fallback_counts",
        "gemini_segment",
        "gemini_wer",
        "reset_fallback_counts",
        "wer",
        "word_segment",
    ),
    "tibwer_stats": (
        "bootstrap_ci",
        "breakdown",
        "cis_overlap",
        "compare",
        "concentration",
        "error_profile",
        "gini",
        "rank",
        "significance_matrix",
        "write_report",
    ),
}
"""The names that `tibwer` re-exports."""

_USED_BY_CORE = {"tibwer_segment": ("botok_preset", "from_wylie", "is_standard_syllable")}

_HOMES = {
    name: package
    for table in (EXPORTS, _USED_BY_CORE)
    for package, names in table.items()
    for name in names
}


def is_available(name: str) -> bool:
    """Whether the distribution that provides `name` is installed."""
    return importlib.util.find_spec(_HOMES[name]) is not None


def advice(name: str, needed_for: str) -> str:
    distribution = _HOMES[name].replace("_", "-")
    return (
        f"{needed_for} needs {distribution}; in a checkout of tibwer, run: "
        f"pip install ./packages/tibwer-core ./packages/{distribution}"
    )


def require(name: str, needed_for: str) -> None:
    if not is_available(name):
        raise ImportError(advice(name, needed_for))


def load(name: str, needed_for: str | None = None) -> Any:
    """A sibling's public name, or a stand-in that says what to install when it is called.

    A sibling that is installed but broken raises its own error.
    """
    if is_available(name):
        return getattr(importlib.import_module(_HOMES[name]), name)
    message = advice(name, needed_for or f"tibwer.{name}")

    def missing(*args: object, **kwargs: object) -> NoReturn:
        raise ImportError(message)

    missing.__name__ = missing.__qualname__ = name
    missing.__doc__ = message
    return missing


def export(name: str) -> Any:
    """The module-level `__getattr__` of `tibwer`."""
    if not any(name in names for names in EXPORTS.values()):
        raise AttributeError(f"module 'tibwer' has no attribute {name!r}")
    return load(name)
