"""Writing a file whole or not at all."""

import os
import shutil
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import TextIO

from tibwer.model.drafts import drafting


def write_atomically(path: str | os.PathLike[str], text: str | Iterable[str] | bytes) -> None:
    """Write UTF-8 text, pieces of it, or bytes. On failure an existing file is left as it was."""
    try:
        _write(path, [text] if isinstance(text, str) else text)
    except OSError as error:
        if error.errno:  # a full disk names no file, and other errors would name the draft
            raise type(error)(error.errno, error.strerror, os.fspath(path)) from None
        raise


def _write(path: str | os.PathLike[str], pieces: Iterable[str] | bytes) -> None:
    if stream := _stream(path):
        with _open(stream) as file:
            _fill(file, pieces)
        return
    target = Path(path).resolve()
    with drafting(target) as draft:
        with _open(draft) as file:
            _fill(file, pieces)
        if target.exists():
            shutil.copymode(target, draft)


def _fill(file: TextIO, pieces: Iterable[str] | bytes) -> None:
    if isinstance(pieces, bytes):
        file.buffer.write(pieces)
    else:
        file.writelines(pieces)


def check_writable(path: str | os.PathLike[str]) -> None:
    """Raise now what `write_atomically` would raise after the slow work."""
    target = Path(path).resolve()
    if target.is_dir():
        raise IsADirectoryError(f"{path} is a folder; name a file to write")
    if _stream(path):
        return
    if not target.parent.is_dir():
        raise FileNotFoundError(f"cannot write {path}: its folder does not exist; create it")
    if not os.access(target.parent, os.W_OK) or (
        target.exists() and not os.access(target, os.W_OK)
    ):
        raise PermissionError(f"cannot write {path}: permission denied; choose another place")


def is_replaced(path: str | os.PathLike[str]) -> bool:
    """Whether `write_atomically` would take the place of a file."""
    return os.path.isfile(path) and not _stream(path)


def _stream(path: str | os.PathLike[str]) -> str | int | None:
    """What to open if the path must never be replaced: a pipe, a device, or our own output."""
    for descriptor in (1, 2):
        with suppress(OSError):
            if os.path.samestat(os.stat(path), os.fstat(descriptor)):
                return descriptor
    return os.fspath(path) if os.path.exists(path) and not os.path.isfile(path) else None


def _open(file: str | int | Path) -> TextIO:
    # A lone surrogate has no UTF-8 form, and should not cost the user the whole file.
    own = not isinstance(file, int)
    return open(file, "w", encoding="utf-8", errors="backslashreplace", newline="", closefd=own)
