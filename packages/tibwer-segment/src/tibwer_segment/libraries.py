"""Importing other people's libraries on first use."""

import functools
import importlib
import warnings
from typing import Any


def require(module: str, extra: str) -> Any:
    """A module that one of the extras installs."""
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        if not f"{module}.".startswith(f"{error.name}."):
            raise
        raise ImportError(
            f"{module} is not installed; in a checkout of tibwer, run: "
            f'pip install ./packages/tibwer-core "./packages/tibwer-segment[{extra}]"'
        ) from None


@functools.cache
def botok_module(name: str = "botok") -> Any:
    with warnings.catch_warnings():
        # botok leaves a file open as it is imported.
        warnings.simplefilter("ignore", ResourceWarning)
        return importlib.import_module(name)


@functools.cache
def botok_version() -> str:
    from importlib import metadata

    return metadata.version("botok")
