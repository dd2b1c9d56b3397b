"""Parquet, with pyarrow. A column is read when it is first used, and audio or images never."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from tibwer.model.errors import InputError, require
from tibwer.read.table import Table
from tibwer.read.text import File

_OPAQUE = ("nested", "binary", "large_binary", "fixed_size_binary")


def looks_like(head: str) -> bool:
    return head.startswith("PAR1\x15")


def read(file: File) -> Table:
    with _open(file) as parquet:
        types, count = _library("pyarrow.types"), parquet.metadata.num_rows
        header = [
            field.name
            for field in parquet.schema_arrow
            if not any(getattr(types, f"is_{kind}")(field.type) for kind in _OPAQUE)
            and not (field.name == "__index_level_0__" and types.is_integer(field.type))
        ]
        # The Hub keeps a clip's name beside its bytes, as audio.path.
        asked = (*file.options.id_column, *file.options.label_column)
        header += [leaf.path for leaf in parquet.schema if "." in leaf.path and leaf.path in asked]
    header = list(dict.fromkeys(header))
    origins = [f"{file.name}, row {number}" for number in range(1, count + 1)]
    return Table(file.name, header, [_Column(file, title) for title in header], origins)


@dataclass(frozen=True)
class _Column(Sequence[Any]):
    file: File
    title: str

    def __len__(self) -> int:
        return len(self._cells)

    def __getitem__(self, index: Any) -> Any:
        return self._cells[index]

    def __iter__(self) -> Iterator[Any]:
        return iter(self._cells)

    @cached_property
    def _cells(self) -> list[str | None]:
        with _open(self.file) as parquet:
            cells = parquet.read([self.title]).flatten().column(0).to_pylist()
        return [None if cell is None or cell != cell else str(cell) for cell in cells]  # NaN too


@contextmanager
def _open(file: File) -> Iterator[Any]:
    parquet, faults = _library("pyarrow.parquet"), (_library("pyarrow").ArrowException, OSError)
    with file.open() as raw:
        try:
            yield parquet.ParquetFile(raw)
        except faults as error:
            cause = f"{file.name} is not a whole Parquet file ({error})"
            raise InputError(f"{cause}; download or write it again") from None


def _library(module: str) -> Any:
    require("pyarrow", "reading Parquet", "tibwer-core[parquet]")
    return require(module, "reading Parquet", "tibwer-core[parquet]")
