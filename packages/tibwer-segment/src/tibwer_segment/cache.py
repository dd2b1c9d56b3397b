"""The stores behind `cache=`, which keep each text's words in a dict or in an SQLite file."""

import json
import os
import sqlite3
import zlib
from collections.abc import Iterator, MutableMapping
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

import platformdirs

from tibwer.extend import DictCache

Cache: TypeAlias = MutableMapping[Any, Any] | str | os.PathLike[str] | None

_APPLICATION = int.from_bytes(b"tibw")
_FORMAT = 1
_SCHEMA = """CREATE TABLE segments (
    segmenter TEXT NOT NULL,
    text TEXT NOT NULL,
    tokens TEXT NOT NULL,  -- a JSON list
    model_version TEXT,
    checksum INTEGER NOT NULL,  -- CRC-32 of the first three, as SQLite checks no values
    PRIMARY KEY (segmenter, text)
)"""
# Texts travel as bytes, since the sqlite3 module refuses a string with a lone surrogate.
_SELECT = """SELECT CAST(tokens AS BLOB), model_version, checksum FROM segments
    WHERE segmenter = CAST(? AS TEXT) AND text = CAST(? AS TEXT)"""
_INSERT = """INSERT OR IGNORE INTO segments
    VALUES (CAST(? AS TEXT), CAST(? AS TEXT), CAST(? AS TEXT), ?, ?)"""


class Answer(NamedTuple):
    """The words of one text, or the error that the segmenter raised on it."""

    text: str
    outcome: list[str] | Exception
    model_version: str | None = None


class Store:
    """Reads and writes one segmenter's answers. This base class keeps none, for `cache=None`.

    No store keeps a failure, so that each run tries the text again, and counts or raises it.
    """

    def get(self, texts: list[str]) -> list[Answer]:
        return []

    def put(self, answers: list[Answer]) -> None:
        pass


class _DictStore(Store):
    def __init__(self, cache: MutableMapping[Any, Any], segmenter: str) -> None:
        self._cache = DictCache(cache, segmenter)

    def get(self, texts: list[str]) -> list[Answer]:
        return [
            Answer(text, list(tokens), getattr(tokens, "model_version", None))
            for text, tokens in self._cache.get(texts).items()
        ]

    def put(self, answers: list[Answer]) -> None:
        for text, words, version in answers:
            if isinstance(words, list):
                self._cache.put(text, words)
                if version:
                    vars(self._cache.get([text])[text])["model_version"] = version


class _FileStore(Store):
    def __init__(self, database: sqlite3.Connection, path: str, segmenter: str) -> None:
        self._database, self._path, self._segmenter = database, path, _bytes(segmenter)
        with _reported(path):
            if self._is_new():
                with self._transaction():
                    if self._is_new():  # another process may have come first
                        database.execute(_SCHEMA)
                        database.execute(f"PRAGMA application_id = {_APPLICATION}")
                        database.execute(f"PRAGMA user_version = {_FORMAT}")
            if self._pragma("application_id") != _APPLICATION:
                raise sqlite3.DatabaseError("it is another program's database")
            if (found := self._pragma("user_version")) != _FORMAT:
                raise ValueError(
                    f"cache {path!r} has format {found}, and this version reads {_FORMAT}; "
                    "upgrade tibwer-segment or name another file"
                )
            if self._pragma("quick_check(1)") != "ok":
                raise sqlite3.DatabaseError("it is damaged")

    def get(self, texts: list[str]) -> list[Answer]:
        found = []
        with _reported(self._path), self._transaction("DEFERRED"):
            for text in texts:
                key = self._segmenter, _bytes(text)
                for tokens, version, checksum in self._database.execute(_SELECT, key):
                    if checksum != _checksum(*key, tokens or b""):
                        raise sqlite3.DatabaseError("a row is damaged")
                    found.append(Answer(text, json.loads(tokens), version))
        return found

    def put(self, answers: list[Answer]) -> None:
        with _reported(self._path), self._transaction():
            for text, words, version in answers:
                if isinstance(words, list):
                    tokens = json.dumps(words, ensure_ascii=False)
                    row = self._segmenter, _bytes(text), _bytes(tokens)
                    self._database.execute(_INSERT, (*row, version, _checksum(*row)))

    def _pragma(self, name: str) -> Any:
        return self._database.execute(f"PRAGMA {name}").fetchone()[0]

    def _is_new(self) -> bool:
        return not self._pragma("schema_version") and not os.path.getsize(self._path)

    @contextmanager
    def _transaction(self, kind: str = "IMMEDIATE") -> Iterator[None]:
        self._database.execute(f"BEGIN {kind}")
        with self._database:
            yield


@contextmanager
def open_store(cache: Cache, segmenter: str) -> Iterator[Store]:
    """Open the part of a cache that holds the words of the segmenter with this description."""
    if cache is None:
        yield Store()
    elif isinstance(cache, MutableMapping):
        yield _DictStore(cache, segmenter)
    else:
        path = str(absolute(cache))
        with _reported(path):
            database = sqlite3.connect(path, timeout=60, isolation_level=None)
        with closing(database):
            yield _FileStore(database, path, segmenter)


def rescue(answers: list[Answer], segmenter: str) -> str | None:
    """Save the answers of a failed run that had no cache, and return the path of their file."""
    path = cache_folder() / "rescued.sqlite"
    with suppress(OSError, ValueError):  # the run's own error matters more
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch(0o600)
        with open_store(path, segmenter) as store:
            store.put(answers)
        return str(path)
    return None


def cache_folder() -> Path:
    return absolute(os.environ.get("TIBWER_CACHE") or platformdirs.user_cache_dir("tibwer"))


def absolute(path: str | os.PathLike[str]) -> Path:
    return Path(os.path.abspath(os.path.expanduser(path)))


@contextmanager
def _reported(path: str) -> Iterator[None]:
    try:
        yield
    except (sqlite3.Error, UnicodeDecodeError) as error:
        raise ValueError(
            f"cannot use {path!r} as a segment cache: {error}; it was left as it is, "
            "so move it away, or name another file in a folder that you can write to"
        ) from None


def _bytes(text: str) -> bytes:
    return text.encode(errors="surrogatepass")


def _checksum(*values: bytes) -> int:
    return zlib.crc32(b"\0".join(values))
