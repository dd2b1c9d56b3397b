"""Files that are one text each: a folder of pages, a single page, and `--whole`."""

import os
import re
from dataclasses import replace
from pathlib import Path
from typing import NoReturn

from tibwer.files.layouts import read_layout
from tibwer.files.sheet import ID, TEXT, Sheet
from tibwer.files.text import read_lines
from tibwer.segmentation.builtin import SYLLABLE_DELIMITERS

_LETTER = rf"[^\s{SYLLABLE_DELIMITERS}]"
_BREAK_BETWEEN_LETTERS = re.compile(rf"(?<={_LETTER})\n+(?={_LETTER})")


def read_folder(folder: str, encoding: str) -> Sheet:
    """Each page under a folder. Its id is its relative path without the extension."""
    ids, texts, origins = [], [], []
    for path in page_files(folder):
        if (text := _read_page(path, encoding)) is not None:
            ids.append(path.relative_to(folder).with_suffix("").as_posix())
            texts.append(text)
            origins.append(str(path))
    if not ids:
        raise ValueError(f"{folder} holds no .txt or .xml pages; name the folder that does")
    return Sheet(folder, [ID, TEXT], [ids, texts], origins)


def page_files(folder: str) -> list[Path]:
    def fail(error: OSError) -> NoReturn:
        raise error  # an unreadable subfolder must not pass for an empty one

    found = []
    for parent, folders, names in os.walk(folder, onerror=fail, followlinks=True):
        folders[:] = [name for name in folders if not name.startswith(".")]
        found += [Path(parent, name) for name in names if not name.startswith(".")]
    return sorted(path for path in found if path.suffix.lower() in (".txt", ".xml"))


def read_single_page(path: str) -> Sheet:
    text = read_layout(Path(path))
    if text is None:
        raise ValueError(f"{path} only describes pages; name a page, or their folder")
    return Sheet(path, [TEXT], [[text]], [path])


def unwrap(sheet: Sheet) -> Sheet:
    """Take the line breaks out of each page. A line file is one page."""
    if sheet.is_line_file:
        sheet = replace(sheet, columns=[[_join(sheet.columns[0])]], origins=[sheet.name])
    elif not isinstance(sheet.origins[0], str):
        raise ValueError(f"--whole is for plain text and pages, but {sheet.name} has rows; omit it")
    *others, texts = sheet.columns
    # A break that alone parts two syllables becomes a space, so that they stay apart.
    unwrapped = [_BREAK_BETWEEN_LETTERS.sub(" ", text).replace("\n", "") for text in texts]
    return replace(sheet, columns=[*others, unwrapped])


def filled_length(lines: list[str]) -> int:
    """How many lines there are, less the blank ones after the last."""
    return next((k for k in range(len(lines), 0, -1) if lines[k - 1].strip()), 0)


def _read_page(path: Path, encoding: str) -> str | None:
    if path.suffix.lower() == ".xml":
        return read_layout(path)
    return _join(read_lines(str(path), encoding))


def _join(lines: list[str]) -> str:
    return "\n".join(lines[: filled_length(lines)])
