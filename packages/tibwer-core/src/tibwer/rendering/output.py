"""Writing a file whole or not at all."""

import os
import shutil
from collections.abc import Iterable
from pathlib import Path
from typing import Literal, TextIO


def write_atomically(path: str | os.PathLike[str], text: str | Iterable[str]) -> None:
    """Write UTF-8 text, or pieces of it. On failure an existing file is left as it was."""
    pieces = [text] if isinstance(text, str) else text
    if _is_stream(path):
        with _open(path, "w") as file:
            file.writelines(pieces)
        return
    target = Path(path).resolve()
    draft = target.with_name(f".tibwer-{os.urandom(8).hex()}.tmp")
    try:
        with _open(draft, "x") as file:
            file.writelines(pieces)
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def check_writable(path: str | os.PathLike[str]) -> None:
    """Raise now what `write_atomically` would raise after the slow work."""
    target = Path(path).resolve()
    if target.is_dir():
        raise IsADirectoryError(f"{path} is a folder; name a file to write")
    if _is_stream(path):
        return
    if not target.parent.is_dir():
        raise FileNotFoundError(f"cannot write {path}: its folder does not exist; create it")
    if not os.access(target.parent, os.W_OK) or (
        target.exists() and not os.access(target, os.W_OK)
    ):
        raise PermissionError(f"cannot write {path}: permission denied; choose another place")


def _is_stream(path: str | os.PathLike[str]) -> bool:
    """A pipe or a device, such as /dev/null, must be written to and never replaced."""
    return os.path.exists(path) and not os.path.isfile(path)


def _open(path: str | os.PathLike[str], mode: Literal["w", "x"]) -> TextIO:
    # A lone surrogate has no UTF-8 form, and should not cost the user the whole file.
    return open(path, mode, encoding="utf-8", errors="backslashreplace", newline="")
