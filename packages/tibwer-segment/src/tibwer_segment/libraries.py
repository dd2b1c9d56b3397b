"""Importing botok on first use, whichever version is installed."""

import functools
import importlib
import warnings
from typing import Any

PUBLISHED = "1.1.7"
_SAME_TOKENS = {"0.8.12", "0.9.0", "1.1.1", "1.1.2", "1.1.3", "1.1.4", "1.1.5", "1.1.6", PUBLISHED}


@functools.cache
def botok_module(name: str = "botok") -> Any:
    with warnings.catch_warnings():
        # botok leaves a file open as it is imported.
        warnings.simplefilter("ignore", ResourceWarning)
        return importlib.import_module(name)


@functools.cache
def botok_utility(module: str, name: str, needed_for: str) -> Any:
    """A function in `botok.utils`, which older versions lack."""
    botok_module()
    try:
        return getattr(botok_module(f"botok.utils.{module}"), name)
    except (ModuleNotFoundError, AttributeError):
        raise ImportError(
            f"{needed_for} needs {name}, which botok {botok_version()} lacks; "
            f"run: pip install botok=={PUBLISHED}"
        ) from None


@functools.cache
def botok_version() -> str:
    from importlib import metadata

    return metadata.version("botok")


def tokens_version() -> str:
    """The botok whose tokens are given: the published one, unless an unknown one is installed."""
    return PUBLISHED if botok_version() in _SAME_TOKENS else f"{botok_version()}-unverified"
