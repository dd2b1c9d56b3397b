"""Where each row's audio or scan is: the value of `media`, filled in."""

import re
from string import Formatter
from typing import TYPE_CHECKING
from urllib.parse import quote

from tibwer.model.errors import InputError, option

if TYPE_CHECKING:
    from tibwer.read.corpus import Corpus


def media_labels(media: str) -> list[str]:
    """List the columns that `media` needs. It is a column, a template of columns, or one file."""
    return [name for _, name, _ in _parts(media) if name and name != "id"]


def media_sources(corpus: "Corpus", media: str) -> list[str]:
    """Return the path or address of each row. It is empty where a label that it needs is blank."""
    sources, blank = [""] * len(corpus.ids), set()
    for text, name, spec in _parts(media):
        fields = [""] * len(sources)
        if name is not None:
            is_id = name == "id" and name not in corpus.labels
            values = corpus.ids if is_id else corpus.label(name)
            fields = [_field(value, spec, media) for value in values]
            blank |= {row for row, field in enumerate(fields) if not field}
        sources = [start + text + field for start, field in zip(sources, fields, strict=True)]
    return ["" if row in blank else source.strip() for row, source in enumerate(sources)]


def _parts(media: str) -> list[tuple[str, str | None, str]]:
    from tibwer.read.pairing import EXTENSION  # so that `tibwer.extend` loads no reader

    if not isinstance(media, str):
        raise TypeError(f"media must be a label's name or a template, not {type(media).__name__}")
    if "{" not in media and not re.search(EXTENSION, media):
        return [("", media, "")]
    try:
        return [(text, name, spec or "") for text, name, spec, _ in Formatter().parse(media)]
    except ValueError:
        raise InputError(option("media", media), " has a brace without its partner") from None


def _field(value: object, spec: str, media: str) -> str:
    if value is None or str(value) in ("", "nan", "<NA>", "NaT"):
        return ""
    # A table's numbers are read as text, which {id:04} would pad on the right.
    if re.fullmatch(r"0\d+d?", spec) and isinstance(value, str) and value.isdecimal():
        value = int(value)
    try:
        field = format(value, spec)
    except ValueError:
        raise ValueError(f"{option('media', media)} cannot format {value!r} as {spec!r}") from None
    return quote(field, errors="replace") if re.match("(?i)https?://", media) else field
