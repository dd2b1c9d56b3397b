"""Writing a file whole or not at all.

The text goes to a draft, which takes the file's place when it is complete. A writer holds a lock on
its draft, and the system drops the lock if the writer is killed, so a draft that can be locked has
been abandoned. Windows has no such locks, and there a draft goes when it is a day old.
"""

import os
import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import TextIO

if sys.platform != "win32":
    import fcntl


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
            draft.chmod(target.stat().st_mode)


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
    if sys.platform == "win32" and target.exists():
        open(path, "r+b").close()  # fails while another program holds it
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
            # On Windows, NUL and every pipe have the number 0, and so would seem to be one file.
            if os.stat(path).st_ino and os.path.samestat(os.stat(path), os.fstat(descriptor)):
                return descriptor
    return os.fspath(path) if os.path.exists(path) and not os.path.isfile(path) else None


def _open(file: str | int | Path) -> TextIO:
    # A lone surrogate has no UTF-8 form, and should not cost the user the whole file.
    own = not isinstance(file, int)
    return open(file, "w", encoding="utf-8", errors="backslashreplace", newline="", closefd=own)


@contextmanager
def drafting(target: Path) -> Iterator[Path]:
    """Give an empty file to write to, which replaces `target` if the block ends well."""
    clear_drafts(target.parent)
    draft = target.with_name(f".tibwer-{os.urandom(8).hex()}.tmp")
    with ExitStack() as stack:
        stack.callback(draft.unlink, missing_ok=True)
        # Another run can clear the draft in the moment before it is locked.
        while not draft.exists():
            draft.touch(exist_ok=False)
            with suppress(OSError):
                stack.enter_context(_locked(draft, wait=True))
        yield draft
        draft.replace(target)


def clear_drafts(folder: Path) -> None:
    """Remove the drafts that killed runs have left in a folder."""
    with suppress(OSError):
        for draft in folder.glob(".tibwer-*.tmp"):
            with suppress(OSError), _locked(draft, wait=False):
                if sys.platform != "win32" or time.time() - draft.stat().st_mtime > 86_400:
                    draft.unlink()


@contextmanager
def _locked(draft: Path, wait: bool) -> Iterator[None]:
    if sys.platform == "win32":
        yield
    else:
        # NFS locks only what is open for writing.
        with open(draft, "r+b", buffering=0) as file:
            fcntl.flock(file, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB))
            yield
