"""What every format is read into: rows of texts, or a sheet whose columns have names."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal, Self, TypeAlias, cast

from tibwer.model.errors import option, place
from tibwer.model.lines import pick
from tibwer.text.joining import join_fields, join_lines
from tibwer.text.markup import Markup

Time: TypeAlias = tuple[float, float]
"""Start and end, in seconds."""
Words: TypeAlias = Sequence[tuple[int, Time]]
"""For each timed word of a cue, where it starts in the cue's text, and its time."""

SILENCE = "{} has no cues, so it is scored as silence"


@dataclass(eq=False, repr=False)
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
    markup: Markup | None = None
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
    by_clock: bool = False
    """Whether the times, rather than the file, give the order of the cues."""
    channels: Sequence[str] | None = None
    fields: bool = False
    """Whether the format parts words by spaces, which ordinary Tibetan does not."""
    has_affixes: bool = False
    """Whether those words keep their tseks, as botok's do, and so may be affixes."""
    index: Sequence[str] | None = None
    """The row numbers that pandas saved with a table."""
    absences: Mapping[int | str, str] = field(default_factory=dict)
    """What a file has in place of a missing text, by the row's origin."""
    noun: str | None = None
    """What a row is to the user, if the way of pairing says so."""
    by_position: bool = False
    """Whether nothing but their order paired these texts with the references."""
    is_uncut: bool = False
    """Whether the texts are excerpts of whole recordings."""
    notes: tuple[str, ...] = ()
    """What the user may want to know, though it is nothing to warn of."""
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

    @property
    def are_words(self) -> bool:
        """Whether each row is one timed word, as in a CTM."""
        return bool(self.channels) and "speaker" not in self.labels

    def place(self, row: int) -> str:
        return place(self.name, self.origins[row])

    def absence(self, row: int) -> str:
        """Return the words that tell why a text is missing, if more is known than that it is."""
        cause = self.absences and self.absences.get(self.origins[row])
        return f", having only {cause}" if cause else ""

    def join(self, text: str) -> str:
        """Join the fields of one of these texts as Tibetan is written."""
        return join_fields(text, self.has_affixes)

    def noting(self, *caveats: str) -> Self:
        return replace(self, caveats=(*self.caveats, *caveats))

    def take(self, rows: Sequence[int | None]) -> Self:
        """Return these rows in this order. None stands for a row that is missing."""
        if isinstance(rows, range) and rows == range(len(self)):
            return self
        return replace(
            self,
            texts=pick(self.texts, rows),
            origins=pick(self.origins, rows),
            ids=self.ids and pick(self.ids, rows),
            times=self.times and pick(self.times, rows),
            channels=self.channels and pick(self.channels, rows),
            words=self.words and pick(self.words, rows),
            labels={name: pick(values, rows) for name, values in self.labels.items()},
        )


def as_pages(name: str, texts: Sequence[str], names: Sequence[str | None] = ()) -> Rows:
    """Return the pages of one file. Their own names are their ids, if each has another."""
    if len(texts) == 1:
        return Rows(name, texts, [name], kind="pages")
    ids = cast(list[str], list(names)) if all(names) and len(set(names)) == len(texts) else None
    origins = [f"{name}, page {page}" for page in ids or range(1, len(texts) + 1)]
    return Rows(name, texts, origins, ids, kind="pages")


def paged(rows: Rows) -> Rows:
    """Make a plain file one page, or several if form feeds part it. Other rows stay as they are."""
    if rows.kind != "lines":
        return rows
    pages = "\n".join(text or "" for text in rows.texts).split("\f")
    pages = pages[:-1] if pages[1:] and not pages[-1].strip() else pages
    texts = [join_lines(page.split("\n")) for page in pages]
    return replace(as_pages(rows.name, texts), markup=rows.markup, caveats=rows.caveats)


def natural(name: str) -> str:
    """Return a key that sorts names as a person would, with 2 before 10."""
    return re.sub(r"[0-9]+", lambda digits: digits[0].zfill(20), name)


def is_ignored(text: object) -> bool:
    """Tell whether a timed text marks a stretch that is not to be scored, as in STM."""
    is_short = isinstance(text, str) and 25 < len(text) < 31
    return is_short and str(text).upper().replace("_", "") == "IGNORETIMESEGMENTINSCORING"


def overlapping(times: Sequence[Time], slack: float | None = None) -> list[int]:
    """List the cues that overlap an earlier one: by `slack`, or by half their length."""
    found, busy = [], 0.0
    for cue, (start, end) in enumerate(times):
        if (start + slack if slack else (start + end) / 2) < busy:
            found.append(cue)
        busy = max(busy, end)
    return found


def offer(keyword: str, titles: Iterable[str]) -> tuple[str, ...]:
    """Return the end of an error that naming a column would cure."""
    short = (title if len(title) < 80 else title[:77] + "..." for title in titles)
    return "; give ", option(keyword), f" one of: {', '.join(short)}"
