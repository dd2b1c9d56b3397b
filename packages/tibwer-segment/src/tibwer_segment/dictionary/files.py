"""A botok dictionary, called a dialect pack, as the bytes of its files."""

import hashlib
import os
from dataclasses import dataclass, field
from pathlib import Path

from tibwer_segment.fingerprints import Listing, fingerprint, list_files
from tibwer_segment.loading import loaded_once

PARTS = ("dictionary", "adjustments")


@dataclass(frozen=True)
class Dictionary:
    """Held in memory, so that what botok reads is what was hashed. Equal if the content is."""

    fingerprint: str
    files: dict[str, bytes] = field(compare=False, repr=False)
    folder: Path = field(compare=False)


def read_dictionary(folder: Path) -> Dictionary:
    """The files that botok would read. They are read again only after a change."""
    names = [name for part in PARTS for name in _tables(os.fspath(folder), part)]
    return _read(folder, list_files(folder, names))


def _tables(folder: str, inside: str, depth: int = 0) -> list[str]:
    try:
        entries = list(os.scandir(os.path.join(folder, inside)))
    except (FileNotFoundError, NotADirectoryError):
        return []
    names = []
    for entry in entries:
        if entry.is_dir(follow_symlinks=not depth):
            names += _tables(folder, f"{inside}/{entry.name}", depth + 1)
        elif depth and entry.name.endswith(".tsv"):
            names.append(f"{inside}/{entry.name}")
    return names


@loaded_once
def _read(folder: Path, listing: Listing) -> Dictionary:
    files = {name: (folder / name).read_bytes() for name, _, _ in listing}
    hashes = {name: hashlib.sha256(content).hexdigest() for name, content in files.items()}
    return Dictionary(fingerprint(hashes), files, folder)
