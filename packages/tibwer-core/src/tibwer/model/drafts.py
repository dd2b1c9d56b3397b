"""Drafts: files that take another's place once they are whole.

A writer holds a lock on its draft, which the system drops if it is killed. So a draft that can be
locked has been abandoned. Windows has no such locks, and there a draft goes when it is a day old.
"""

import os
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

if sys.platform != "win32":
    import fcntl


@contextmanager
def drafting(target: Path) -> Iterator[Path]:
    """An empty file to write to. It replaces `target` if the block ends well."""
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


def clear_drafts(folder: Path, pattern: str = ".tibwer-*.tmp") -> None:
    """Remove the drafts that killed runs have left in a folder."""
    with suppress(OSError):
        for draft in folder.glob(pattern):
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
