"""Tables that render as text, Markdown, CSV, LaTeX, JSON and HTML, keeping users' text as text."""

import copy
import csv
import html
import io
import json
import math
import statistics
from collections.abc import Callable, Iterable, Sequence
from typing import Any, Literal, NamedTuple, Self, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from tibwer.extend import check_choice, spreadsheet_safe, visible

Record: TypeAlias = dict[str, Any]
Format = Literal["text", "markdown", "csv", "latex", "json"]
Align = Literal["left", "right"]

_MOST_NAMED = 3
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
    align: Align = "right"
    verbatim: bool = False
    """Whether the cells are safe in every format, so that escapes would only clutter them."""
    fraction: bool = False
    """Whether the cells hold rates as fractions, which the report shows in percent."""


def text_column(heading: str, key: str | None = None) -> Column:
    return number_column(heading, key)._replace(align="left")


def number_column(heading: str, key: str | None = None, spec: str = "") -> Column:
    """Make a column that shows one key of each record, by default the key named as the heading."""
    key = key or heading
    return Column(heading, lambda row: "" if row[key] is None else format(row[key], spec))


def rate_column(heading: str, key: str | None = None) -> Column:
    return number_column(heading, key, ".4f")._replace(fraction=True)


class Table:
    """Records, and the cells that show them. The title, the note and the cells are plain text."""

    title: str
    note: str
    """The method, or the totals, to stand under the table."""
    caveats: list[str]
    """What a reader should be told beside the table."""
    headings: list[str]
    cells: list[list[str]]
    """A row for each record, as it is shown."""
    aligns: list[Align]
    fractions: list[bool]
    sentences: list[list[int]] | None
    """For each record, the rows of the input behind it."""
    excerpt: list[int] | None = None
    """The records that are printed, if a reader could not take in them all."""

    def __init__(
        self,
        records: list[Record],
        columns: Sequence[Column],
        note: str,
        caveats: list[str],
        *,
        title: str = "",
        sentences: Iterable[ArrayLike] | None = None,
        excerpt: Iterable[int] | None = None,
    ) -> None:
        self._records = [{key: _defined(value) for key, value in row.items()} for row in records]
        # The columns themselves hold lambdas, and would not pickle.
        self.headings = [column.heading for column in columns]
        self.aligns = [column.align for column in columns]
        self.fractions = [column.fraction for column in columns]
        self._verbatim = [column.verbatim for column in columns]
        self.cells = [[column.cell(row) for column in columns] for row in self._records]
        self.excerpt = None if excerpt is None else [k for k in excerpt if k < len(records)]
        self.title, self.note, self.caveats = title, note, caveats
        self.sentences = None if sentences is None else [np.asarray(s).tolist() for s in sentences]

    def records(self) -> list[Record]:
        """Return a JSON-safe dict per row, for `pandas.DataFrame` too. Undefined is None."""
        return [dict(row) for row in self._records]

    def to_dict(self) -> Record:
        """Return the title, the note, the caveats and the records, as "json" holds them."""
        words = {"title": self.title, "note": self.note, "caveats": list(self.caveats)}
        return words | {"records": self.records()}

    def render(self, format: Format = "text") -> str:
        """Return the table with its title and notes. "csv" is the records alone, unrounded."""
        check_choice("format", format, Format)
        if format == "csv":
            return self._csv()
        if format == "json":
            return json.dumps(self.to_dict(), ensure_ascii=False, indent=2, allow_nan=False)
        if format == "markdown":
            parts = self._around(self._tabulate("pipe", _escape_markdown), _escape_markdown)
            return "### " * bool(self.title) + "\n\n".join(parts)
        if format == "latex":
            return self._latex()
        return "\n".join(self._around(self._tabulate("simple", str), str))

    def without_caveats(self) -> Self:
        """Return a copy for a reader who has seen the caveats as warnings."""
        bare = copy.copy(self)
        bare.caveats = []
        return bare

    def __repr__(self) -> str:
        return self.render()

    def _repr_html_(self) -> str:
        table = self._tabulate("unsafehtml", html.escape)
        parts = self._around(table, lambda line: f"<p>{html.escape(line, quote=False)}</p>")
        # Notebooks typeset what stands between dollar signs, except under these classes.
        return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(parts)}</div>'

    def _printed(self) -> list[list[str]]:
        return self.cells if self.excerpt is None else [self.cells[k] for k in self.excerpt]

    def _latex(self) -> str:
        return "\n".join(self._around(self._tabulate("latex_raw", escape_latex), "% ".__add__))

    def _around(self, table: str, line: Callable[[str], str]) -> list[str]:
        left_out = len(self.cells) - len(self._printed())
        more = f"{left_out:,} more rows are in CSV and JSON." * (left_out > 0)
        below = [more, self.note, *(f"Caveat: {caveat}." for caveat in self.caveats)]
        title, notes = ([line(visible(t)) for t in part if t] for part in ([self.title], below))
        return [*title, table, *notes]

    def _tabulate(self, style: str, escape: Callable[[str], str]) -> str:
        from tabulate import tabulate

        headings = [escape(visible(heading)) for heading in self.headings]
        rows = self._shown(style, escape) or [["(none)", *[""] * (len(headings) - 1)]]
        return tabulate(rows, headings, style, disable_numparse=True, colalign=self.aligns)

    def _shown(self, style: str, escape: Callable[[str], str]) -> list[list[str]]:
        """Escape the printed cells for one of tabulate's styles."""
        return [
            [
                cell if verbatim else escape(visible(cell))
                for cell, verbatim in zip(row, self._verbatim, strict=True)
            ]
            for row in self._printed()
        ]

    def _csv(self) -> str:
        output = io.StringIO()
        writer = csv.writer(output, lineterminator="\n")
        writer.writerow(map(_csv_cell, self._records[0] if self._records else self.headings))
        writer.writerows(map(_csv_cell, row.values()) for row in self._records)
        return output.getvalue().removesuffix("\n")


class _Displayed(dict[str, Any]):
    """A dict that a notebook displays as a table. It pickles as a plain dict."""

    table: Callable[[], Table]

    def _repr_html_(self) -> str:
        return self.table()._repr_html_()

    def __reduce__(self) -> tuple[Any, ...]:
        return dict, (dict(self),)


def displayed(figures: Record, table: Callable[[], Table]) -> Record:
    shown = _Displayed(figures)
    shown.table = table
    return shown


def escape_latex(text: str) -> str:
    return text.translate(_LATEX)


def _defined(value: Any) -> Any:
    """Replace nan, which JSON lacks, with None."""
    return None if isinstance(value, float) and math.isnan(value) else value


def _escape_markdown(text: str) -> str:
    return text.translate(_MARKDOWN)


def _csv_cell(value: object) -> object:
    if isinstance(value, list | dict):
        value = json.dumps(value, ensure_ascii=False)
    return spreadsheet_safe(visible(value)) if isinstance(value, str) else value


def label_text(label: object) -> str:
    return str(label) or "(blank)"


def p_text(p: float | None, at_floor: bool = False) -> str:
    """Format a p-value. `at_floor` says that no draw reached it, so that it is an upper bound."""
    if p is None:
        return ""
    if at_floor or p < 0.0001:
        return f"<{max(1, math.ceil(round(p * 10_000, 6))) / 10_000:.4f}"
    # A p that is significant must not be rounded up to one that is not.
    return f"{min(p, 0.0499) if p < 0.05 else p:.4f}"


def percent_text(row: Record) -> str:
    """Format a rate and its interval in percent."""
    ends = [row["ci_low"], row["ci_high"]]
    interval = "" if None in ends else " [{:.1f}, {:.1f}]".format(*(100 * x for x in ends))
    return f"{100 * row['rate']:.1f}{interval}"


def axis_ceiling(records: Iterable[Record]) -> float:
    """Choose where an axis of rates stops, so that a collapsed system flattens no others."""
    rates = [row["rate"] for row in records if row["rate"] is not None]
    return max(1.0, 2 * float(statistics.median_low(rates or [0])))


def listed(items: Sequence[str], separator: str = ", ") -> str:
    """Join the first few items, and count the rest."""
    rest = len(items) - _MOST_NAMED
    return separator.join(items[:_MOST_NAMED]) + (f" and {rest} more" if rest > 0 else "")
