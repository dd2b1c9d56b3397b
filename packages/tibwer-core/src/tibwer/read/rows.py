"""What every format is read into: rows of texts, or a sheet whose columns have names."""

import re
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal, Self, TypeAlias

from tibwer.model.errors import InputError, option, place
from tibwer.model.lines import pick
from tibwer.read.contents import is_text

Time: TypeAlias = tuple[float, float]
"""Start and end, in seconds."""
Words: TypeAlias = Sequence[tuple[int, float]]
"""For each timed word of a cue, where it starts in the cue's text, and its midpoint in seconds."""


@dataclass(frozen=True)
class Rows:
    """The texts of one side, and sequences of the same length that describe them."""

    name: str
    """The file or folder."""
    texts: Sequence[Any]
    """Strings, and None where there is no value."""
    origins: Sequence[int] | Sequence[str]
    """Each row's line number, or its whole place, such as a file of a folder."""
    ids: Sequence[str] | None = None
    """Rows with times have the name of their recording here."""
    times: Sequence[Time] | None = None
    labels: Mapping[str, Sequence[Any]] = field(default_factory=dict)
    kind: Literal["rows", "lines", "pages"] = "rows"
    """Whether each text is a sentence, a line of a plain file, or a page with line breaks."""
    markup: str | None = None
    """What these texts are marked up in, when they are references."""
    caveats: tuple[str, ...] = ()
    column: str | None = None
    """The title of the texts, if they come from a table."""
    spare: Mapping[str, Sequence[Any]] = field(default_factory=dict)
    """A table's further columns, any of which might be its ids."""
    words: Sequence[Words] | None = None
    padded: bool = False
    """Whether blank rows at the end may be no sentences."""
    loose_id: Callable[[str], str] | None = None
    """Gives the same string for spellings of an id that this file does not tell apart."""
    resembles: str | None = None
    """The format that plain lines seem to be in."""
    region_types: frozenset[str] = frozenset()
    """Those that its pages have, whether they were kept or not."""
    coverage: float | None = None
    """The share of their volume that these texts cover, if they were located in one."""

    def __len__(self) -> int:
        return len(self.origins)

    @property
    def numbers(self) -> Sequence[int] | Sequence[str]:
        """What stands for ids where there are none: lines, single pages, or else a count."""
        counted = self.kind == "rows" and any(isinstance(first, str) for first in self.origins[:1])
        return range(1, len(self) + 1) if counted else self.origins

    def place(self, row: int) -> str:
        return place(self.name, self.origins[row])

    def noting(self, *caveats: str) -> Self:
        return replace(self, caveats=(*self.caveats, *caveats))

    def take(self, rows: Sequence[int | None]) -> Self:
        """These rows in this order. None stands for a row that is missing."""
        if isinstance(rows, range) and rows == range(len(self)):
            return self
        return replace(
            self,
            texts=pick(self.texts, rows),
            origins=pick(self.origins, rows),
            ids=self.ids and pick(self.ids, rows),
            times=self.times and pick(self.times, rows),
            words=self.words and pick(self.words, rows),
            labels={name: pick(values, rows) for name, values in self.labels.items()},
        )


def is_ignored(text: object) -> bool:
    """Whether a timed text marks a stretch that is not to be scored, as in STM."""
    return isinstance(text, str) and text.upper() == "IGNORE_TIME_SEGMENT_IN_SCORING"


UNNAMED = "Unnamed: "
"""With its number, the title of a column that has none, as in pandas."""


@dataclass(frozen=True)
class Sheet:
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
                f"{place(self.name, self.origins[row])}: {self.header[column]!r} holds a "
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
