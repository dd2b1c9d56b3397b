"""Writes the report, one HTML file that holds a whole evaluation."""

import math
import os
import re
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from importlib.resources import files
from pathlib import Path, PurePath
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, TypeAlias
from urllib.parse import quote

import numpy as np

import tibwer
from tibwer.extend import (
    check_whole,
    check_writable,
    media_sources,
    visible,
    write_atomically,
)
from tibwer_stats.labels import Floats, Labels
from tibwer_stats.report.contents import Source, fit_contents, reworded
from tibwer_stats.resampling import ITERATIONS, SEED, warned
from tibwer_stats.samples import Statistic
from tibwer_stats.tables import Record, axis_ceiling, label_text, p_text

Systems: TypeAlias = tibwer.Texts | Mapping[Any, tibwer.Texts]
PerSentence: TypeAlias = Labels | Mapping[Any, Any] | None
if TYPE_CHECKING:
    import jinja2

_TITLE = "Tibetan error rates"
_IMPORT = re.compile(r'^import [^;]* from "\./(\w+\.js)";\n', re.MULTILINE)

_WEB = re.compile(r"https?://[^/\s]", re.IGNORECASE)
# Another scheme, another machine's share, or markup. One letter and a colon is a drive.
_NOT_A_PATH = re.compile(r"^[a-zA-Z][a-zA-Z0-9+.-]+:|^[/\\]{2}")
_MARKUP = re.compile(r'[<>"\x00-\x1f\ud800-\udfff]')
_KINDS: dict[Literal["audio", "image", "link"], str] = {
    "audio": ".aac .flac .m4a .mkv .mov .mp3 .mp4 .oga .ogg .opus .wav .webm",
    "image": ".avif .bmp .gif .jpeg .jpg .png .svg .webp",
    "link": ".aif .aiff .amr .djvu .jp2 .pdf .sph .tif .tiff .wma",
}
_KIND_OF = {suffix: kind for kind, suffixes in _KINDS.items() for suffix in suffixes.split()}


def write_report(
    path: str | os.PathLike[str],
    predictions: Systems,
    references: tibwer.Texts,
    *,
    metrics: str | tibwer.Segmenter | Sequence[str | tibwer.Segmenter] = ("ser", "cer"),
    ids: PerSentence = None,
    labels: PerSentence = None,
    groups: PerSentence = None,
    statistic: Statistic | None = None,
    n_iterations: int = ITERATIONS,
    seed: int | None = SEED,
    caveats: Iterable[str] = (),
    max_sentences: int | None = None,
    title: str = _TITLE,
    media: str | PerSentence = None,
    **score_options: Any,
) -> None:
    """Write one HTML file, which needs no network, for one system's texts or {name: texts}.

    `ids` name the sentences, `labels` break the rates down, and `groups` are resampled whole.
    `media` is each sentence's clip or page, or a template such as "clips/{id}.wav". The file holds
    every sentence, up to 30 MB, or the `max_sentences` worst. Other keywords go to `tibwer.score`.

    >>> import pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     write_report(pathlib.Path(folder, "report.html"), ["ཀ་ཁ", "ག"], ["ཀ་ཁ", "ང"])
    """
    if "metric" in score_options:
        raise TypeError(
            f"a report takes metrics=, not metric=; write metrics={score_options['metric']!r}"
        )
    given = {"labels": labels, "groups": groups, "media": None if isinstance(media, str) else media}
    columns = {name: column for name, column in given.items() if column is not None}
    marks = {"markup": score_options["markup"]} if "markup" in score_options else {}
    experiment = tibwer.Experiment(predictions, references, ids=ids, labels=columns, **marks)
    experiment.corpus.caveats.extend([caveats] if isinstance(caveats, str) else caveats)
    listed: list[Any] = [metrics] if isinstance(metrics, str | tibwer.Segmenter) else list(metrics)
    experiment.write_report(
        path,
        [tibwer.Scorer(metric, **score_options) for metric in listed],
        by="labels" if "labels" in columns else None,
        cluster="groups" if "groups" in columns else None,
        statistic=statistic,
        n_iterations=n_iterations,
        seed=seed,
        media=media if media is None or isinstance(media, str) else "media",
        max_sentences=max_sentences,
        title=title,
    )


class Report:
    """A page that is about to be written. Its arguments are checked before any slow scoring."""

    def __init__(
        self,
        experiment: tibwer.Experiment,
        path: str | os.PathLike[str],
        media: str | None = None,
        max_sentences: int | None = None,
        title: str | None = None,
    ) -> None:
        check_writable(path)
        if max_sentences is not None:
            check_whole("max_sentences", max_sentences, 0)
        if not len(experiment):
            raise ValueError("predictions is empty; there is nothing to report")
        self._path, self._most, self._title = path, max_sentences, title
        self._sources, self._caveats = _find_sources(experiment, media, path)

    def write(self, findings: tibwer.Findings) -> None:
        """Write the page. The findings must hold a ranking."""
        page, panel = map(_templates().get_template, ("page.html", "errors.html"))
        contents = fit_contents(findings, self._sources, self._most, panel.render)
        is_consensus = findings.scores[0].scorer.settings.is_consensus
        title = "Disagreement among Tibetan systems" if is_consensus else _TITLE
        html = page.render(
            title=title if self._title is None else self._title,
            caveats=findings.experiment.corpus.caveats + self._caveats,
            findings=findings,
            is_consensus=is_consensus,
            contents=contents,
            script=_script(),
        )
        write_atomically(self._path, html)


@cache
def _templates() -> "jinja2.Environment":
    import jinja2

    def spelled(value: object) -> object:
        is_markup = hasattr(value, "__html__")
        return visible(value) if isinstance(value, str) and not is_markup else value

    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("tibwer_stats.report"),
        autoescape=True,
        finalize=spelled,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "axis": _interval_axis,
        "by_pair": lambda pairs: {(pair["system_a"], pair["system_b"]): pair for pair in pairs},
        "histogram": _histogram,
        "label": label_text,
        "number": "{:,}".format,
        "p": p_text,
        "reworded": reworded,
        "percent": lambda rate: f"{100 * rate:,.2f}",
    }
    return environment


def _script() -> str:
    """Join the script's modules in the order of their imports, which file:// cannot follow."""
    modules: dict[str, str] = {}

    def add(name: str) -> None:
        source = (files("tibwer_stats.report") / "script" / name).read_text("utf-8")
        for imported in _IMPORT.findall(source):
            if imported not in modules:
                add(imported)
        modules[name] = _IMPORT.sub("", source)

    add("main.js")
    return "\n".join(modules.values())


def _find_sources(
    experiment: tibwer.Experiment, media: str | None, report: str | os.PathLike[str]
) -> tuple[list[Source] | None, list[str]]:
    """Find each sentence's clip or scan, with caveats about those that will not open.

    `media` is a label, or a template of labels and {id}.
    """
    if media is None:
        return None, []
    cells = media_sources(experiment.corpus, media)
    folder = Path(report).absolute().parent
    sources: dict[str, Source] = {}
    absent, refused = [], []
    for cell in dict.fromkeys(cells):
        is_web = _WEB.match(cell)
        path = re.split("[?#]", cell)[0] if is_web else cell.replace("\\", "/")
        kind = _KIND_OF.get(PurePath(path).suffix.lower())
        if _MARKUP.search(cell) or not (is_web or (kind and not _NOT_A_PATH.match(cell))):
            sources[cell] = "text", cell
            refused += [cell] * bool(cell)
        elif is_web:
            sources[cell] = kind or "link", cell
        else:
            found = next(filter(os.path.exists, (path, folder / path)), None)
            absent += [cell] * (found is None)
            sources[cell] = kind or "link", _relative(found or path, folder)
    caveats = [
        f"{len(some)} of the {len(sources)} sources {what}, such as {some[0]!r}"
        for some, what in (
            (absent, "name no file"),
            (refused, "are shown as text, being no path to audio or an image and no http(s) link"),
        )
        if some
    ]
    return [sources[cell] for cell in cells], warned(caveats)


def _relative(path: str | Path, folder: Path) -> str:
    """Write a path as an address that is relative to the report's folder, if there is one."""
    try:
        relative = os.path.relpath(path, folder)
    except ValueError:  # another drive on Windows
        return Path(path).absolute().as_uri()
    # Quoting also keeps a colon in a file's name from being read as a scheme.
    return quote(PurePath(relative).as_posix())


class Axis(NamedTuple):
    ticks: list[float]

    def place(self, rate: float) -> float:
        """Convert a rate to a percentage of the plot's width, stopping at the axis's end."""
        low, high = self.ticks[0], self.ticks[-1]
        return round(100 * min(1, (rate - low) / (high - low)), 2)


def _interval_axis(records: Iterable[Record]) -> Axis:
    """Choose round ticks that span the intervals, except those of systems that collapsed."""
    rows = [row for row in records if row["rate"] is not None]
    ends = [row[key] for row in rows for key in ("rate", "ci_low", "ci_high")]
    ends = [end for end in ends if end is not None]
    low, high = min(ends), min(max(ends), axis_ceiling(rows))
    rough = max(high - low, 0.004) / 5
    power = 10 ** math.floor(math.log10(rough))
    step = next(power * factor for factor in (1, 2, 5, 10) if power * factor >= rough)
    first = math.floor(low / step)
    last = max(first + 1, math.ceil(high / step))
    return Axis([round(k * step, 10) for k in range(first, last + 1)])


def _histogram(rates: Floats) -> list[tuple[str, int]]:
    """Count the sentences without errors, those up to each tenth, and those above 100%."""
    bins = np.searchsorted(np.arange(11) / 10, rates[~np.isnan(rates)])
    names = ["0", *(f"≤{10 * k}" for k in range(1, 11)), ">100"]
    return list(zip(names, np.bincount(bins, minlength=12).tolist(), strict=True))
