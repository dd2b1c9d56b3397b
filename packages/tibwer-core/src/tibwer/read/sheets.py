"""A table whose columns have names: as a file has it, or as a library holds it in memory."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any

from tibwer.model.arguments import AnyOf
from tibwer.model.errors import InputError, place
from tibwer.read.contents import is_text
from tibwer.read.rows import offer
from tibwer.read.titles import INDEX, is_id, plain


@dataclass(eq=False, repr=False)
class Sheet:
    """A table as a file has it, before it is known which columns are wanted.

    A cell is None where the file has no value.
    """

    name: str
    header: list[str]
    columns: Sequence[Sequence[Any]]
    origins: Sequence[int] | Sequence[str]
    absences: Mapping[tuple[int | str, str], str] = field(default_factory=dict)
    """What the file has in place of a missing value, by the row's origin and the column's title."""
    fields: bool = False

    def __post_init__(self) -> None:
        # Arrow and datasets keep pandas' index under this name.
        if INDEX not in self.header:
            self.header = [INDEX if t == "__index_level_0__" else t for t in self.header]

    def __len__(self) -> int:
        return len(self.origins)

    def cells(self, column: int) -> Sequence[Any]:
        """Return a column that is about to be used, and so must hold nothing but text."""
        cells = list(self.columns[column])
        if not is_text(cells):
            row = next(k for k, cell in enumerate(cells) if not is_text([cell]))
            raise InputError(
                f"{place(self.name, self.origins[row])}: {self.header[column]!r} holds a "
                f"{type(cells[row]).__name__}, not text; correct it, or choose another column"
            )
        return cells

    def find(self, name: str) -> int | None:
        """Return the column of that name, whatever its case and spacing."""
        found = [k for k, title in enumerate(self.header) if title == name]
        found = found or self.among({plain(name)})
        if len(found) > 1:
            raise InputError(f"{self.name} has {len(found)} columns named {name!r}; rename them")
        return found[0] if found else None

    def named(self, name: str, keyword: str) -> int:
        """Return the column that the option `keyword` asked for."""
        if (column := self.find(name)) is None:
            raise self.lacks(name, keyword)
        return column

    def among(self, names: Collection[str]) -> list[int]:
        return [k for k, title in enumerate(self.header) if plain(title) in names]

    def lacks(self, name: str, keyword: str) -> InputError:
        return InputError(f"{self.name} has no column {name!r}", *offer(keyword, self.header))


class LazyColumn(Sequence[Any]):
    """A column that is loaded on first use, with numbers as text and None for no value."""

    def __init__(self, load: Callable[[], Iterable[Any]]) -> None:
        self._load = load

    def __len__(self) -> int:
        return len(self._cells)

    def __getitem__(self, index: Any) -> Any:
        return self._cells[index]

    def __iter__(self) -> Iterator[Any]:
        return iter(self._cells)

    @cached_property
    def _cells(self) -> list[Any]:
        def read(cell: Any) -> Any:
            if isinstance(cell, AnyOf | Iterable):  # a string too
                return cell
            return None if str(cell) in ("None", "nan", "<NA>", "NaT") else str(cell)

        return list(map(read, self._load()))


def as_sheet(table: Any, name: str) -> Sheet:
    """Read a table of pandas, polars, Arrow or datasets by what they have in common."""
    titles = table.column_names if hasattr(table, "column_names") else table.columns
    if isinstance(titles, Mapping) or not hasattr(table, "__len__") or hasattr(table, "compute"):
        raise TypeError(f"{name} is a {type(table).__name__}; pass one split, as a table in memory")
    if len(set(titles)) < len(titles):
        raise InputError(f"{name} has two columns of one name; rename them")
    columns = {str(title): LazyColumn(partial(_cells, table, title)) for title in titles}
    index = getattr(table, "index", None)
    if index is not None and hasattr(index, "is_unique"):  # pandas keeps it beside the columns
        labels = list(map(str, index))
        is_key = not all(map(str.isdecimal, labels)) and not any(map(is_id, columns))
        columns.setdefault(index.name or ("id" if is_key else INDEX), LazyColumn(labels.copy))
    origins = [f"{name}, row {row}" for row in range(len(table))]
    return Sheet(name, list(columns), list(columns.values()), origins)


def _cells(table: Any, title: Any) -> Iterable[Any]:
    if hasattr(table, "with_format"):  # a dataset would decode its audio and images
        table = table.with_format("arrow")
    column = table[title]
    cells: Iterable[Any] = column.to_pylist() if hasattr(column, "to_pylist") else column.to_list()
    return cells
