"""Loading models and libraries once in a process, and naming them in a signature."""

import functools
import hashlib
import importlib
import os
import threading
import warnings
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, ParamSpec, TypeAlias, TypeVar

P = ParamSpec("P")
T = TypeVar("T")
Listing: TypeAlias = tuple[tuple[str, int, int], ...]
"""The relative path, size and modification time of each file in a folder."""
PUBLISHED = "1.1.7"
_SAME_TOKENS = {"0.8.12", "0.9.0", "1.1.1", "1.1.2", "1.1.3", "1.1.4", "1.1.5", "1.1.6", PUBLISHED}


class Lock:
    """A module-level lock that a forked child finds free, whoever held it in the parent."""

    def __init__(self) -> None:
        self._renew()
        if hasattr(os, "register_at_fork"):
            os.register_at_fork(after_in_child=self._renew)

    def _renew(self) -> None:
        self._lock = threading.RLock()

    def __enter__(self) -> None:
        self._lock.acquire()

    def __exit__(self, *error: object) -> None:
        self._lock.release()


def loaded_once(load: Callable[P, T]) -> Callable[P, T]:
    """Cache a slow function's latest results. Threads that call it at once wait for the first."""
    lock = Lock()
    remembered: Callable[..., T] = functools.lru_cache(maxsize=4)(load)

    @functools.wraps(load)
    def locked(*args: P.args, **kwargs: P.kwargs) -> T:
        with lock:
            return remembered(*args, **kwargs)

    return locked


def list_files(folder: Path, names: list[str]) -> Listing:
    # macOS leaves a "._name" beside each file that it copies to an archive or another disk.
    names = [name for name in names if not os.path.basename(name).startswith("._")]
    states = {name: os.stat(os.path.join(folder, name)) for name in sorted(names)}
    return tuple((name, state.st_size, state.st_mtime_ns) for name, state in states.items())


def combined_hash(hashes: Mapping[str, str]) -> str:
    """Combine the SHA-256 hashes of files, keyed by relative path, into one."""
    lines = "".join(f"{hashes[name]}  {name}\n" for name in sorted(hashes))
    return hashlib.sha256(lines.encode(errors="surrogatepass")).hexdigest()


def name_of(stand_in: object) -> str:
    """The name of a function, or of an object's class."""
    return getattr(stand_in, "__qualname__", type(stand_in).__qualname__)


@functools.cache
def botok_module(name: str = "botok") -> Any:
    with warnings.catch_warnings():
        # botok leaves a file open as it is imported.
        warnings.simplefilter("ignore", ResourceWarning)
        return importlib.import_module(name)


@functools.cache
def botok_utility(module: str, name: str, needed_for: str) -> Any:
    """Import a function from `botok.utils`, or say which version of botok has it."""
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
    """Name botok's version for a signature. Releases that give the same tokens share a name."""
    return PUBLISHED if botok_version() in _SAME_TOKENS else f"{botok_version()}-unverified"
