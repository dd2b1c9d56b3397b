"""Finding and loading a model: one that ships in `models/`, or a file from the training script."""

import functools
import hashlib
import io
import os
from pathlib import Path
from typing import NamedTuple

import numpy as np

from tibwer.extend import option
from tibwer_segment.loading import loaded_once
from tibwer_segment.tagger._compiled import Model

SHIPPED = Path(__file__).with_name("models")
"""A file here never changes, since published rates name it. A later model goes beside it."""


class Loaded(NamedTuple):
    model: Model
    fingerprint: str
    """The first twelve digits of the file's SHA-256."""


@functools.cache
def shipped_names() -> tuple[str, ...]:
    return tuple(sorted(path.stem for path in SHIPPED.glob("[!.]*.npz")))


def load_model(name: str | os.PathLike[str]) -> Loaded:
    path = SHIPPED / f"{name}.npz" if name in shipped_names() else Path(name).expanduser()
    if not path.is_file():
        raise FileNotFoundError(
            f"the tagger has no model {os.fspath(name)!r}; {option('model')} takes "
            f"{', '.join(shipped_names())}, or the path of a file from the training script"
        )
    state = path.stat()
    return _read(path.absolute(), state.st_size, state.st_mtime_ns)


@loaded_once
def _read(path: Path, size: int, modified: int) -> Loaded:
    """The last two arguments tell a file from what it has been replaced with."""
    content = path.read_bytes()
    try:
        with np.load(io.BytesIO(content)) as arrays:
            model = Model(**arrays)
    except MemoryError:
        raise
    except Exception as error:  # NumPy, zipfile and zlib each raise their own
        raise ValueError(f"{path} is not a model of the tagger, or is damaged") from error
    return Loaded(model, hashlib.sha256(content).hexdigest()[:12])
