"""A table that shows itself in several formats, in all of which a name stays text."""

import csv
import html
import io
import math
from collections.abc import Callable, Sequence
from typing import Any, Literal, NamedTuple

import tibwer
from tibwer_stats.rendering.cells import Record

Format = Literal["text", "markdown", "csv", "latex"]

_MARKDOWN = str.maketrans({mark: "\\" + mark for mark in "\\`*_[]<>|&~$"})
# tabulate's own escaping lets a row start with [ or *, which LaTeX reads as part of the \\ above.
_LATEX = str.maketrans(
    {mark: "\\" + mark for mark in "&%$#_{}"}
    | {mark: "{" + mark + "}" for mark in "[]*"}
    | {"\\": r"\textbackslash{}", "^": r"\textasciicircum{}", "~": r"\textasciitilde{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"}
)


class Column(NamedTuple):
    heading: str
    cell: Callable[[Record], str]
    align: Literal["left", "right"] = "right"
    verbatim: bool = False
    """Whether the cells are safe in every format, so that escapes would only clutter them."""


class Table:
    """Records, and how to show them."""

    caveats: list[str]
    """What a reader should be told beside the table. Each was also issued as a warning."""

    def __init__(
        self, records: list[Record], columns: Sequence[Column], note: str, caveats: list[str]
    ) -> None:
        self._records = [{key: _defined(value) for key, value in row.items()} for row in records]
        # The columns themselves hold lambdas, and would not pickle.
        self._headings = [column.heading for column in columns]
        self._aligns = [column.align for column in columns]
        self._verbatim = [column.verbatim for column in columns]
        self._cells = [[column.cell(row) for column in columns] for row in self._records]
        self._note, self.caveats = note, caveats

    def records(self) -> list[Record]:
        """A JSON-safe dict per row, which `pandas.DataFrame` accepts. Undefined is None."""
        return [dict(row) for row in self._records]

    def render(self, format: Format = "text") -> str:
        """The table, its method and its caveats. "csv" is the records alone, unrounded."""
        tibwer.check_choice("format", format, Format)
        if format == "csv":
            return self._csv()
        if format == "markdown":
            notes = map(_escape_markdown, self._notes())
            return "\n\n".join([self._tabulate("pipe", _escape_markdown), *notes])
        if format == "latex":
            table = self._tabulate("latex_raw", lambda text: text.translate(_LATEX))
            return "\n% ".join([table, *self._notes()])
        return "\n".join([self._tabulate("simple", str), *self._notes()])

    def __repr__(self) -> str:
        return self.render()

    def _repr_html_(self) -> str:
        # Notebooks typeset what stands between dollar signs, except under these classes.
        table = self._tabulate("unsafehtml", html.escape)
        notes = "".join(f"<p>{html.escape(note, quote=False)}</p>" for note in self._notes())
        return f'<div class="tex2jax_ignore mathjax_ignore">{table}{notes}</div>'

    def _notes(self) -> list[str]:
        return [self._note, *(f"Caveat: {tibwer.visible(caveat)}." for caveat in self.caveats)]

    def _tabulate(self, style: str, escape: Callable[[str], str]) -> str:
        from tabulate import tabulate

        rows = [
            [
                cell if verbatim else escape(tibwer.visible(cell))
                for cell, verbatim in zip(row, self._verbatim, strict=True)
            ]
            for row in self._cells
        ]
        headings = [escape(tibwer.visible(heading)) for heading in self._headings]
        return tabulate(rows, headings, style, disable_numparse=True, colalign=self._aligns)

    def _csv(self) -> str:
        output = io.StringIO()
        writer = csv.writer(output, lineterminator="\n")
        writer.writerow(self._records[0])
        writer.writerows(map(_csv_cell, row.values()) for row in self._records)
        return output.getvalue().removesuffix("\n")


def _defined(value: Any) -> Any:
    """JSON has no nan."""
    return None if isinstance(value, float) and math.isnan(value) else value


def _escape_markdown(text: str) -> str:
    return text.translate(_MARKDOWN)


def _csv_cell(value: object) -> object:
    return tibwer.spreadsheet_safe(tibwer.visible(value)) if isinstance(value, str) else value
