"""Naming a folder or an object, so that a signature means the same on every machine."""

import hashlib
import os
from collections.abc import Mapping
from pathlib import Path
from typing import TypeAlias

Listing: TypeAlias = tuple[tuple[str, int, int], ...]
"""The relative path, size and modification time of each file: cheap, and changes with them."""


def list_files(folder: Path, names: list[str]) -> Listing:
    # macOS leaves a "._name" beside each file that it copies to an archive or another disk.
    names = [name for name in names if not os.path.basename(name).startswith("._")]
    states = {name: os.stat(os.path.join(folder, name)) for name in sorted(names)}
    return tuple((name, state.st_size, state.st_mtime_ns) for name, state in states.items())


def fingerprint(hashes: Mapping[str, str]) -> str:
    """Twelve digits for files with these relative paths and SHA-256 hashes."""
    lines = "".join(f"{hashes[name]}  {name}\n" for name in sorted(hashes))
    return hashlib.sha256(lines.encode(errors="surrogatepass")).hexdigest()[:12]


def name_of(stand_in: object) -> str:
    """The name of a function, or of an object's class."""
    return getattr(stand_in, "__qualname__", type(stand_in).__qualname__)
