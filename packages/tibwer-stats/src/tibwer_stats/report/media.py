"""Where each sentence's clip or page is, as the page may link to it."""

import os
import re
from collections.abc import Iterable
from itertools import repeat
from pathlib import Path, PurePath
from string import Formatter
from typing import Any, Literal, TypeAlias
from urllib.parse import quote

import tibwer
from tibwer.extend import warn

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
    cells = [""] * len(experiment)
    for text, name, spec, _ in Formatter().parse(media) if "{" in media else [("", media, "", "")]:
        values: Iterable[Any] = repeat("")
        if name == "id" and name not in experiment.corpus.labels:
            values = experiment.corpus.ids
        elif name is not None:
            values = experiment.label(name)
        fields = (format(value, spec or "") for value in values)
        if _WEB.match(media):
            fields = (quote(field, errors="replace") for field in fields)
        cells = [cell + text + field for cell, field in zip(cells, fields, strict=False)]
    return [cell.strip() for cell in cells]


def _relative(path: str | Path, folder: Path) -> str:
    # Quoting also keeps a colon in a file's name from being read as a scheme.
    return quote(PurePath(os.path.relpath(path, folder)).as_posix())
