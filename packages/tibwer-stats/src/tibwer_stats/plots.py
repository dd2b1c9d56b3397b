"""Draws a summary as a picture, with a point for each rate and a line for each interval."""

import io
import os
import re
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING

from tibwer.extend import require, visible, write_atomically
from tibwer_stats.summary import Panel, Summary
from tibwer_stats.tables import axis_ceiling, percent_text

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

# Without a date, the same findings give the same file.
_UNDATED = {"pdf": {"CreationDate": None}, "svg": {"Date": None}, "png": {}}
# Colours that the colour-blind can tell apart, and shapes for print.
_LOOKS = {
    "best": ("#0072b2", "D"),
    "baseline": ("#000000", "s"),
    "better": ("#0072b2", "<"),
    "not separable": ("#777777", "o"),
    "untested": ("#777777", "x"),
    "worse": ("#d55e00", ">"),
}
_TIBETAN_FONTS = re.compile("Tibetan|Jomolhari|Himalaya|Kailasa|Uchen|Monlam")
_ACROSS, _MOST_PANELS, _MOST_ROWS, _LONGEST_NAME = 5, 60, 200, 60


def picture_format(path: str | os.PathLike[str]) -> str:
    """Return the format that a file's name asks for, or raise if it cannot be drawn."""
    require("matplotlib", "a plot", "tibwer-stats[plot]")
    if (format := Path(path).suffix.lower().lstrip(".")) not in _UNDATED:
        raise ValueError(f"cannot tell the format of {path}; end it in .pdf, .svg or .png")
    return format


def plot_summary(summary: Summary, path: str | os.PathLike[str] | None = None) -> "Figure":
    """Draw a panel for each column of the summary; for a single system, one for each metric."""
    matplotlib = require("matplotlib", "a plot", "tibwer-stats[plot]")
    from matplotlib.font_manager import get_font_names

    style = {
        "font.family": ["sans-serif", *sorted(filter(_TIBETAN_FONTS.search, get_font_names()))],
        "font.size": 9,
        "text.parse_math": False,  # a name stays text
        "text.usetex": False,
        "svg.hashsalt": "tibwer",
        "pdf.fonttype": 42,  # publishers refuse the default, Type 3
    }
    with matplotlib.rc_context(style):
        figure = _draw(_lines(summary.panels, summary.noun), summary.noun)
        title = "; ".join(filter(None, [summary.by and f"by {summary.by}", summary.coverage]))
        if title:
            figure.suptitle(visible(title[0].upper() + title[1:]), x=0.01, ha="left", fontsize=10)
        if path is not None:
            picture, format = io.BytesIO(), picture_format(path)
            figure.savefig(picture, format=format, dpi=150, metadata=_UNDATED[format])
            write_atomically(path, picture.getvalue())
    return figure


def _lines(panels: list[Panel], noun: str) -> list[list[Panel]]:
    """Arrange the panels in lines, with each metric's slices together."""
    metrics = [
        [p for p in panels if p.rate == rate] for rate in dict.fromkeys(p.rate for p in panels)
    ]
    if len(panels[0].rows) == 1 and len(panels) > len(metrics):
        metrics = [[_transposed(metric, noun)] for metric in metrics]
    count, rows = sum(map(len, metrics)), max(len(metric[0].rows) for metric in metrics)
    if count > _MOST_PANELS or rows > _MOST_ROWS:
        raise ValueError(f"{count} panels of {rows} rows are too many to plot; use fewer slices")
    names = {tuple(row["system"] for row in metric[0].rows) for metric in metrics}
    if count == len(metrics) and len(names) == 1:
        metrics = [[metric[0] for metric in metrics]]
    return [some[k : k + _ACROSS] for some in metrics for k in range(0, len(some), _ACROSS)]


def _transposed(metric: list[Panel], noun: str) -> Panel:
    rows = [panel.rows[0] | {"system": _slice_name(panel, noun, " ")} for panel in metric]
    return Panel(metric[0].rate, None, rows)


def _draw(lines: list[list[Panel]], noun: str) -> "Figure":
    from matplotlib.figure import Figure

    across, heights = max(map(len, lines)), [1 + 0.22 * len(line[0].rows) for line in lines]
    names = [[_shorten(row["system"]) for row in line[0].rows] for line in lines]
    margin = 0.5 + 0.068 * max(len(name) for some in names for name in some)
    size = margin + max(4, 2.2 * across), sum(heights) + 0.6
    figure = Figure(size, layout="constrained")
    grid = figure.add_gridspec(len(lines), across, height_ratios=heights)
    first: dict[str, Axes] = {}
    for down, line in enumerate(lines):
        for k, panel in enumerate(line):
            axes = figure.add_subplot(grid[down, k], sharex=first.get(panel.rate))
            first.setdefault(panel.rate, axes)
            ceiling = max(axis_ceiling(p.rows) for p in chain(*lines) if p.rate == panel.rate)
            _draw_panel(axes, panel, names[down] if k == 0 else [""] * len(panel.rows), ceiling)
            if any(other.slice is not None for other in line):
                axes.set_title(_slice_name(panel, noun, "\n"), fontsize=9)
    drawn = {line.get_label(): line for axes in figure.axes for line in axes.lines}
    if len(shown := [verdict for verdict in _LOOKS if verdict in drawn]) > 1:
        figure.legend(
            [drawn[v] for v in shown], shown, loc="outside lower right", ncols=5, frameon=False
        )
    return figure


def _draw_panel(axes: "Axes", panel: Panel, names: list[str], ceiling: float) -> None:
    for y, row in enumerate(panel.rows):
        if row["rate"] is None:
            continue
        verdict = row["verdict"]
        colour, marker = _LOOKS[verdict]
        rate, ends = row["rate"], [] if row["ci_low"] is None else [row["ci_low"], row["ci_high"]]
        if ends:
            axes.plot([100 * min(end, ceiling) for end in ends], [y, y], color=colour, lw=1.2)
        if rate <= ceiling:
            axes.plot(100 * rate, y, marker, color=colour, markersize=4.5, label=verdict)
            if verdict == "baseline":
                axes.axvline(100 * rate, color=colour, lw=0.6, ls=":")
        if max([rate, *ends]) > ceiling:
            figures = percent_text(row) + " →"
            axes.update_datalim([(100 * ceiling, y)])
            axes.text(100 * ceiling, y - 0.2, figures, color=colour, ha="right", fontsize=7)
    axes.set_yticks(range(len(names)), names)
    axes.set(ylim=(len(names) - 0.4, -0.6), xlabel=f"{visible(panel.rate)} (%), 95% interval")
    axes.locator_params(axis="x", nbins=6, steps=[1, 2, 5, 10])
    axes.tick_params(axis="y", length=0)
    axes.grid(color="#e6e6e6", lw=0.6)
    axes.spines[["top", "right", "left"]].set_visible(False)


def _slice_name(panel: Panel, noun: str, separator: str) -> str:
    if panel.slice is None:
        return f"all {noun}s"
    return (
        f"{_shorten(panel.slice, _LONGEST_NAME // 2)}{separator}(n = {panel.rows[0]['sentences']})"
    )


def _shorten(name: object, longest: int = _LONGEST_NAME) -> str:
    """Cut the middle out of a long name, since checkpoints differ at their ends."""
    text, half = visible(str(name)), longest // 2
    return text if len(text) <= longest else f"{text[: half - 1]}…{text[-half:]}"
