"""The folder behind `save_to=`, which keeps the texts of each evaluation for `tibwer` to rank."""

import hashlib
import json
import os
import re
import shutil
from collections.abc import Callable
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import Any, TypeAlias

from tibwer.extend import check_writable, warn, write_atomically

IsLogged: TypeAlias = Callable[[int, list[str], list[str]], bool]
"""Whether the Trainer's log holds, at a step, the rate of these predictions and references."""

_REFERENCES = "references.jsonl"
_EVALUATION = re.compile(r"(?:step-(\d+)|evaluation-\d+)\.jsonl")


class RunFolder:
    """Writes each evaluation beside its references. It replaces no file, and mixes no two runs."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self._root = Path(path).expanduser().absolute()
        self._root.mkdir(parents=True, exist_ok=True)
        check_writable(self._root / _REFERENCES)
        # The state under which each file was written. Every call of `train` makes a new one.
        self._runs: dict[tuple[Path, int], Any] = {}

    def save(
        self, texts: list[str], references: list[str], prefix: str, state: Any, logged: IsLogged
    ) -> None:
        """Save one evaluation. `state` is the Trainer's during training, and otherwise None."""
        folder = self._root / re.sub(r"\W", "-", re.sub("^eval(_|$)", "", prefix))
        while True:
            folder.mkdir(exist_ok=True)
            if state is not None:
                self._set_aside(folder, state, logged)
            if not (folder / _REFERENCES).exists():
                _write(folder / _REFERENCES, references)
            if _read(folder / _REFERENCES) == references:
                break
            folder /= f"set-{hashlib.sha256(json.dumps(references).encode()).hexdigest()[:8]}"
        path = None if state is None else folder / f"step-{state.global_step:06}.jsonl"
        if path is None or path.exists():
            path = _unused(folder, "evaluation-{:03}.jsonl")
        _write(path, texts)
        self._runs[path, path.stat().st_mtime_ns] = state

    def _set_aside(self, folder: Path, state: Any, logged: IsLogged) -> None:
        """Move other runs' evaluations to a subfolder. A resumed run knows its own by its log."""
        files = {path: m[1] for path in folder.iterdir() if (m := _EVALUATION.fullmatch(path.name))}
        others = []
        for path, step in files.items():
            key = path, path.stat().st_mtime_ns
            if (run := self._runs.get(key, False)) is None or run is state:
                continue
            if step and logged(int(step), _read(path), _read(folder / _REFERENCES)):
                self._runs[key] = state
            else:
                others.append(path)
        if others:
            (earlier := _unused(folder, "earlier-{}")).mkdir()
            with suppress(FileNotFoundError):
                keep = shutil.copy if len(others) < len(files) else shutil.move
                keep(folder / _REFERENCES, earlier)
            for path in others:
                shutil.move(path, earlier)
            warn(f"moved {len(others)} evaluation(s) of another run from {folder} to {earlier}")


def _unused(folder: Path, pattern: str) -> Path:
    return next(path for n in count(1) if not (path := folder / pattern.format(n)).exists())


def _read(path: Path) -> list[str]:
    """Read a file's texts. One that is missing, or that was not written here, has none."""
    with suppress(FileNotFoundError, ValueError, LookupError, TypeError):
        rows = map(json.loads, path.read_bytes().splitlines())
        return [row["text"] for id_, row in enumerate(rows) if row["id"] == id_]
    return []


def _write(path: Path, texts: list[str]) -> None:
    rows = ({"id": id_, "text": text} for id_, text in enumerate(texts))
    write_atomically(path, (json.dumps(row, ensure_ascii=False) + "\n" for row in rows))
