"""From tables to rows: which columns hold the references, the predictions and the ids.

A column that the user did not name is chosen only where it is obvious.
"""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import Any

from tibwer.model.errors import InputError, option
from tibwer.read.contents import holds_numbers, holds_transcripts, is_tibetan, sample
from tibwer.read.options import ReadOptions
from tibwer.read.rows import Rows, offer
from tibwer.read.sheets import Sheet
from tibwer.read.titles import EITHER, IDS, INDEX, PREDICTIONS, REFERENCES, TEXTS, UNNAMED, plain

_HINT_OF_OUTPUT = re.compile("pred|hyp|output|transcri")
_OFFSET = re.compile(r"/(\d+\.?\d*(?:[eE][-+]?\d+)?|)$")


def choose_columns(
    references: Sheet | Rows | None, predictions: Sequence[Sheet | Rows], options: ReadOptions
) -> tuple[list[Rows], list[list[Rows]]]:
    """Return each column of references, and the systems in each of `predictions`."""
    tables = [each for each in (references, *predictions) if isinstance(each, Sheet)]
    for name in options.id_column if tables else ():
        if all(table.find(name) is None for table in tables):
            raise tables[0].lacks(name, "id_column")
    taken: list[int] = []
    truth = [references] if isinstance(references, Rows) else []
    if isinstance(references, Sheet):
        taken = Columns(references, options).references()
        truth = Columns(references, options).rows(taken)
    offered = {
        k: Columns(each, options, taken if each is references else [])
        for k, each in enumerate(predictions)
        if isinstance(each, Sheet)
    }
    for pattern in options.hyp_column if offered else ():
        if not any(columns.matches(pattern) for columns in offered.values()):
            raise next(iter(offered.values())).table.lacks(pattern, "hyp_column")
    return truth, [
        [each] if isinstance(each, Rows) else offered[k].systems(truth[0].texts if truth else None)
        for k, each in enumerate(predictions)
    ]


@dataclass(eq=False, repr=False)
class Columns:
    """The part that each column of one table plays."""

    table: Sheet
    options: ReadOptions
    taken: Collection[int] = ()
    """The columns of this same table that hold the references, if it has them."""

    def ids(self) -> list[int]:
        """Return the columns of the id. There are none if the table has no obvious one."""
        table, named = self.table, self.options.id_column
        found = table.among({"id"}) or table.among(IDS)
        if len(named) == len(found) == 1 and table.find(named[0]) is None:
            return found  # the name is another table's
        if named == (INDEX,) and table.find(INDEX) is None:
            return []  # pandas did not save its plain row numbers
        if named:
            return [table.named(name, "id_column") for name in named]
        if len(found) == 1 and found == table.among({"audio_filepath"}):
            return found + table.among({"offset"})  # NeMo cuts one file into many clips
        return found if len(found) == 1 else []

    def spell_ids(self, columns: list[int]) -> list[str]:
        keys = zip(*map(self.table.cells, columns), strict=True)
        return ["/".join((part or "").strip() for part in key) for key in keys]

    def references(self) -> list[int]:
        table = self.table
        if self.options.ref_column:
            return [
                table.named(name, "ref_column") for name in dict.fromkeys(self.options.ref_column)
            ]
        found = table.among(REFERENCES) or table.among(EITHER) or self._sole_text(PREDICTIONS)
        if len(found) != 1:
            raise self._ask("references", "ref_column")
        return found

    def systems(self, references: Sequence[Any] | None) -> list[Rows]:
        patterns, table = self.options.hyp_column, self.table
        if not patterns:
            return self.rows(self._usual_system())
        found = list(dict.fromkeys(k for pattern in patterns for k in self.matches(pattern)))
        if not found:
            raise table.lacks(patterns[0], "hyp_column")
        exact = set(map(table.find, patterns))
        if references is None:  # any column in Tibetan shows what a transcript is like
            columns = (table.columns[k] for k in found)
            references = max(
                filter(is_tibetan, columns), key=lambda c: len(set(sample(c))), default=()
            )
        kept = [k for k in found if k in exact or holds_transcripts(table.columns[k], references)]
        others = [table.header[k] for k in found if k not in kept]
        if not kept:
            cause = f"{table.name}: no column that matches holds transcripts"
            raise InputError(cause, *offer("hyp_column", table.header))
        note = (
            f"{table.name}: left out {', '.join(others)}, which hold no transcripts; "
            f"to score one, give {option('hyp_column')} its exact name"
        )
        return [replace(rows, notes=(note,) * bool(others)) for rows in self.rows(kept)]

    def matches(self, pattern: str) -> list[int]:
        """Return the columns that a name or pattern gives.

        `*` passes over those with another part.
        """
        table = self.table
        if "*" not in pattern or pattern in table.header:
            return [] if (column := table.find(pattern)) is None else [column]
        shape = re.compile(".*".join(map(re.escape, plain(pattern).split("*"))))
        truth = table.among(REFERENCES) if self.options.consensus else []
        free = self._others(*self.taken, *truth, *map(table.find, self.options.ref_column))
        return [k for k in self._titled(free) if shape.fullmatch(plain(table.header[k]))]

    def rows(self, columns: list[int]) -> list[Rows]:
        """Return the rows of each of these columns of texts."""
        table, keys = self.table, self.ids()
        ids, index = self.spell_ids(keys) if keys else None, self._index()
        if not keys and self.options.id_column == (INDEX,):
            ids = list(map(str, range(len(table))))
        clips = len(keys) == 2 and keys[1:] == table.among({"offset"})
        wanted = {name: table.find(name) for name in self.options.label_column}
        labels = {name: table.cells(k) for name, k in wanted.items() if k is not None}
        spare = {table.header[k]: table.columns[k] for k in self._spare(columns)}
        return [
            Rows(
                table.name,
                table.cells(column),
                table.origins,
                ids,
                labels=labels,
                column=table.header[column],
                spare=spare,
                padded=len(table.header) == 1,
                fields=table.fields,
                index=None if index is None else table.columns[index],
                absences={
                    at: why
                    for (at, title), why in table.absences.items()
                    if title == table.header[column]
                },
                loose_id=_without_zeros if clips else None,
            )
            for column in columns
        ]

    def _usual_system(self) -> list[int]:
        found = self.table.among(PREDICTIONS)
        if not self.taken and not found:
            found = self.table.among(EITHER) or self._sole_text(REFERENCES)
            # In a test set with a model's column added, "text" is still the reference.
            if any(map(self._may_be_output, self._spare(found))):
                found = []
        if len(found) != 1 or found[0] in self.taken:
            raise self._ask("predictions", "hyp_column")
        return found

    def _others(self, *columns: int | None) -> list[int]:
        """Return the columns besides these, the ids and the labels."""
        used = {*columns, *self.ids(), *map(self.table.find, self.options.label_column)}
        return [k for k in range(len(self.table.header)) if k not in used]

    def _titled(self, columns: list[int]) -> list[int]:
        return [k for k in columns if not self.table.header[k].startswith(UNNAMED)]

    def _spare(self, texts: list[int]) -> list[int]:
        return self._others(*texts, self._index(), *self.table.among(TEXTS))

    def _index(self) -> int | None:
        """Return the column of row numbers that pandas or R saved, if there is one."""
        column = self.table.find(INDEX)
        cells = () if column is None else self.table.columns[column]
        return column if all(str(cell).isdecimal() for cell in cells) else None

    def _sole_text(self, unless: set[str]) -> list[int]:
        # Without a known name beside it, the "header" might be the first row of data.
        found = self._titled(self._others(*self.table.among(unless))) if self.ids() else []
        return [] if len(found) == 1 and holds_numbers(self.table.columns[found[0]]) else found

    def _may_be_output(self, column: int) -> bool:
        named_so = _HINT_OF_OUTPUT.search(plain(self.table.header[column]))
        return bool(named_so) or is_tibetan(self.table.columns[column])

    def _ask(self, side: str, keyword: str) -> InputError:
        header = self.table.header
        headless = any(is_tibetan([title]) for title in header)
        return InputError(
            f"{self.table.name}: cannot tell which column holds the {side}",
            *offer(keyword, header),
            ". If that row is data, add a header above it, such as id and text" * headless,
        )


def _without_zeros(id: str) -> str:
    """Spell an id so that `a.wav/0.0`, `a.wav/0` and `a.wav`, which are one clip, are equal."""
    return _OFFSET.sub(lambda found: f"/{float(found[1])}" if float(found[1] or 0) else "", id)
