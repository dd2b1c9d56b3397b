"""Keeping the exported lexicon on disk, so that it is built only once.

A file is a SHA-256 of its name and the rest; eight bytes that are not all zero if the dictionary
needs botok; the class of each code point; the keys; and the entries. Numbers are little-endian.
"""

import hashlib
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np

from tibwer.extend import clear_drafts, drafting
from tibwer_segment.dictionary.export import CODES, Arrays, export
from tibwer_segment.dictionary.files import Dictionary
from tibwer_segment.dictionary.marks import mark_table
from tibwer_segment.libraries import tokens_version
from tibwer_segment.loading import loaded_once
from tibwer_segment.matcher._compiled import Lexicon
from tibwer_segment.stores import cache_folder

_FORMAT = 1  # raise this when the layout, a key, a role or a class changes its meaning
_FIRST_DRAFTS = f".{'[0-9a-f]' * 16}.tmp"  # as the first release named them


class Loaded(NamedTuple):
    lexicon: Lexicon
    needs_botok: bool


@loaded_once
def load_lexicon(dictionary: Dictionary) -> Loaded:
    name = f"lexicon-{_FORMAT}-botok-{tokens_version()}-{dictionary.fingerprint}.bin"
    path = cache_folder() / name
    clear_drafts(path.parent)
    with suppress(OSError, ValueError):
        return _compile(_read(path))
    arrays = export(dictionary)
    # A folder that cannot be written costs time in the next process, and nothing else.
    with suppress(OSError):
        _write(path, arrays)
    return _compile(arrays)


def _compile(arrays: Arrays) -> Loaded:
    lexicon = Lexicon(arrays.keys, arrays.entries, arrays.classes, mark_table(CODES))
    return Loaded(lexicon, arrays.needs_botok)


def _seal(path: Path, body: bytes) -> bytes:
    return hashlib.sha256(path.name.encode() + body).digest()


def _read(path: Path) -> Arrays:
    content = path.read_bytes()
    seal, body = content[:32], content[32:]
    if seal != _seal(path, body):
        raise ValueError(f"{path} is damaged")
    start = 8 + CODES
    count = (len(body) - start) // (8 + 3 * 4)
    keys = np.frombuffer(body, "<u8", count, start).astype(np.uint64)
    entries = np.frombuffer(body, "<u4", offset=start + keys.nbytes).astype(np.uint32)
    classes = np.frombuffer(body, np.uint8, CODES, 8)
    return Arrays(keys, entries.reshape(count, 3), classes, any(body[:8]))


def _write(path: Path, arrays: Arrays) -> None:
    parts = arrays.classes, arrays.keys.astype("<u8"), arrays.entries.astype("<u4")
    body = arrays.needs_botok.to_bytes(8, "little") + b"".join(part.tobytes() for part in parts)
    path.parent.mkdir(parents=True, exist_ok=True)
    with drafting(path) as draft:
        draft.write_bytes(_seal(path, body) + body)
