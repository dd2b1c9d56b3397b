"""A table that shows itself in several formats, in all of which a name stays text."""

import csv
import html
import io
import math
from collections.abc import Callable, Sequence
from typing import Any, Literal, NamedTuple, TypeAlias

import tibwer

Format = Literal["text", "markdown", "csv", "latex"]
Record: TypeAlias = dict[str, Any]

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
    """Users' text is on the left. What is on the right is a number of ours, and needs no escape."""


class Table:
    """Records, and how to show them."""

    def __init__(self, records: list[Record], columns: Sequence[Column], note: str) -> None:
        self._records = [{key: defined(value) for key, value in row.items()} for row in records]
        self._headings = [column.heading for column in columns]
        self._aligns = [column.align for column in columns]
        self._cells = [[column.cell(row) for column in columns] for row in self._records]
        self._note = note

    def records(self) -> list[Record]:
        """A JSON-safe dict per row, which `pandas.DataFrame` accepts. Undefined is None."""
        return [dict(row) for row in self._records]

    def render(self, format: Format = "text") -> str:
        """The table and a note on its method. "csv" is the records alone, unrounded."""
        tibwer.check_choice("format", format, Format)
        if format == "csv":
            return self._csv()
        if format == "markdown":
            table = self._tabulate("pipe", lambda text: text.translate(_MARKDOWN))
            return f"{table}\n\n{self._note}"
        if format == "latex":
            table = self._tabulate("latex_raw", lambda text: text.translate(_LATEX))
            return f"{table}\n% {self._note}"
        return f"{self._tabulate('simple', str)}\n{self._note}"

    def __repr__(self) -> str:
        return self.render()

    def _repr_html_(self) -> str:
        # Notebooks typeset what stands between dollar signs, except under these classes.
        table = self._tabulate("unsafehtml", html.escape)
        return f'<div class="tex2jax_ignore mathjax_ignore">{table}<p>{self._note}</p></div>'

    def _tabulate(self, style: str, escape: Callable[[str], str]) -> str:
        from tabulate import tabulate

        rows = [
            [
                escape(tibwer.visible(cell)) if align == "left" else cell
                for cell, align in zip(row, self._aligns, strict=True)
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


def defined(value: Any) -> Any:
    """JSON has no nan."""
    return None if isinstance(value, float) and math.isnan(value) else value


def interval_cell(row: Record) -> str:
    return "" if row["ci_low"] is None else f"[{row['ci_low']:.4f}, {row['ci_high']:.4f}]"


def rate_name(unit: str | None) -> str:
    return {None: "rate", "stack": "stack ER", "whitespace": "WER"}.get(unit) or str(unit).upper()


def _csv_cell(value: object) -> object:
    return tibwer.spreadsheet_safe(tibwer.visible(value)) if isinstance(value, str) else value
