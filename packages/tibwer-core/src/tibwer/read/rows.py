"""What every format is read into, and all that pairing sees of it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal, Self

from tibwer.model.inputs.lines import Lines
from tibwer.model.inputs.rows import locate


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
    times: Sequence[tuple[float, float]] | None = None
    """Start and end, in seconds."""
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
        return locate(self.name, self.origins[row])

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
            labels={name: pick(values, rows) for name, values in self.labels.items()},
        )


def is_ignored(text: str) -> bool:
    """Whether a timed text marks a stretch that is not to be scored, as in STM."""
    return text.upper() == "IGNORE_TIME_SEGMENT_IN_SCORING"


def pick(values: Sequence[Any], rows: Sequence[int | None]) -> Sequence[Any]:
    if isinstance(rows, range) and rows == range(len(rows)):
        return values.first(len(rows)) if isinstance(values, Lines) else values[: len(rows)]
    if isinstance(values, Lines) and len(rows) > len(values) / 10:
        values = list(values)  # quicker than going to the disk for each
    return [None if row is None else values[row] for row in rows]
