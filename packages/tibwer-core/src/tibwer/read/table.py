"""A file with named columns, before it is known which of them are wanted."""

import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from tibwer.model.errors import InputError, option
from tibwer.model.inputs.rows import locate
from tibwer.read.contents import is_text

UNNAMED = "Unnamed: "
"""With its number, the title of a column that has none, as in pandas."""


@dataclass(frozen=True)
class Table:
    """Columns of equal length. A cell is None where the file has no value."""

    name: str
    header: list[str]
    columns: Sequence[Sequence[Any]]
    origins: Sequence[int] | Sequence[str]
    caveats: tuple[str, ...] = ()

    def __len__(self) -> int:
        return len(self.origins)

    def cells(self, column: int) -> Sequence[Any]:
        """A column that is about to be used, and so must hold nothing but text."""
        cells = list(self.columns[column])
        if not is_text(cells):
            row = next(k for k, cell in enumerate(cells) if not isinstance(cell, str | None))
            raise InputError(
                f"{locate(self.name, self.origins[row])}: {self.header[column]!r} holds a "
                f"{type(cells[row]).__name__}, not text; correct it, or choose another column"
            )
        return cells

    def find(self, name: str) -> int | None:
        """The column of that name, whatever its case and spacing."""
        found = [k for k, title in enumerate(self.header) if title == name]
        found = found or self.among({plain(name)})
        if len(found) > 1:
            raise InputError(f"{self.name} has {len(found)} columns named {name!r}; rename them")
        return found[0] if found else None

    def named(self, name: str, keyword: str) -> int:
        """The column that the option `keyword` asked for."""
        if (column := self.find(name)) is None:
            raise self.lacks(name, keyword)
        return column

    def among(self, names: Collection[str]) -> list[int]:
        return [k for k, title in enumerate(self.header) if plain(title) in names]

    def lacks(self, name: str, keyword: str) -> InputError:
        return InputError(f"{self.name} has no column {name!r}", *offer(keyword, self.header))


def plain(title: str) -> str:
    return re.sub(r"[\s_]+", "_", title.strip().casefold())


def offer(keyword: str, titles: Iterable[str]) -> tuple[str, ...]:
    """The end of an error that naming a column would cure."""
    short = (title if len(title) < 80 else title[:77] + "..." for title in titles)
    return "; give ", option(keyword), f" one of: {', '.join(short)}"
