"""Where each sentence's clip or page is, as the page may link to it."""

import os
import re
from pathlib import Path, PurePath
from string import Formatter
from typing import Literal, TypeAlias
from urllib.parse import quote

import tibwer
from tibwer.extend import option, warn
from tibwer_stats.samples.labels import is_missing

Source: TypeAlias = tuple[Literal["audio", "image", "link", "text"], str]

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


def find_sources(
    experiment: tibwer.Experiment, media: str, report: str | os.PathLike[str]
) -> tuple[list[Source], list[str]]:
    """What the page does with each sentence's cell, and caveats about those that will not open.

    `media` is a label, or a template of labels and {id}.
    """
    cells = _cells(experiment, media)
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
    for caveat in caveats:
        warn(caveat)
    return [sources[cell] for cell in cells], caveats


def _cells(experiment: tibwer.Experiment, media: str) -> list[str]:
    if not isinstance(media, str):
        raise TypeError(f"media must be a label's name or a template, not {type(media).__name__}")
    cells, blank = [""] * len(experiment), set()
    for text, name, spec, _ in Formatter().parse(media) if "{" in media else [("", media, "", "")]:
        fields = [""] * len(cells)
        if name is not None:
            is_id = name == "id" and name not in experiment.corpus.labels
            values = experiment.corpus.ids if is_id else experiment.label(name)
            fields = [_field(value, spec or "", media) for value in values]
            blank |= {row for row, field in enumerate(fields) if not field}
        cells = [cell + text + field for cell, field in zip(cells, fields, strict=True)]
    return ["" if row in blank else cell.strip() for row, cell in enumerate(cells)]


def _field(value: object, spec: str, media: str) -> str:
    if is_missing(value) or value == "":
        return ""
    # A table's numbers are read as text, which {id:04} would pad on the right.
    if re.fullmatch(r"0\d+d?", spec) and isinstance(value, str) and value.isdecimal():
        value = int(value)
    try:
        field = format(value, spec)
    except ValueError:
        raise ValueError(f"{option('media', media)} cannot format {value!r} as {spec!r}") from None
    return quote(field, errors="replace") if _WEB.match(media) else field


def _relative(path: str | Path, folder: Path) -> str:
    # Quoting also keeps a colon in a file's name from being read as a scheme.
    return quote(PurePath(os.path.relpath(path, folder)).as_posix())
