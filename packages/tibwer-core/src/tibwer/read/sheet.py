"""What every format is read into."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

from tibwer.model.inputs.rows import locate

ID, TEXT = "id", "text"
"""The columns of a format that has no header."""


@dataclass(frozen=True)
class Sheet:
    """Columns of equal length. A cell is None where the file has no value."""

    name: str
    header: list[str]
    columns: list[list[Any]]
    origins: Sequence[int] | Sequence[str]
    """Each row's line number, or for a folder its file."""
    kind: Literal["lines", "keyed", "pages", "table"]

    def __len__(self) -> int:
        return len(self.origins)

    @property
    def is_table(self) -> bool:
        return self.kind == "table"

    def place(self, row: int) -> str:
        return locate(self.name, self.origins[row])

    def cells(self, column: int) -> list[Any]:
        """A column that is about to be used, and so must hold nothing but text."""
        cells = self.columns[column]
        if self.is_table and not {str, type(None)}.issuperset(map(type, cells)):
            row = next(k for k, cell in enumerate(cells) if not isinstance(cell, str | None))
            raise ValueError(
                f"{self.place(row)}: {self.header[column]!r} holds a "
                f"{type(cells[row]).__name__}, not text; correct it, or choose another column"
            )
        return cells
