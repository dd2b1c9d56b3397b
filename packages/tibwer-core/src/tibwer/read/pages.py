"""Files that are one text each: a folder of pages, or a single page."""

import os
from pathlib import Path
from typing import NoReturn

from tibwer.read.layouts import read_layout
from tibwer.read.sheet import ID, TEXT, Sheet
from tibwer.read.text import join_lines, read_lines


def read_folder(folder: str, encoding: str) -> Sheet:
    """Each page under a folder. Its id is its relative path without the extension."""
    ids, texts, origins = [], [], []
    for path in page_files(folder):
        if (text := _read_page(path, encoding)) is not None:
            # Tesseract and kraken name their references page.gt.txt.
            ids.append(path.relative_to(folder).with_suffix("").as_posix().removesuffix(".gt"))
            texts.append(text)
            origins.append(str(path))
    if not ids:
        raise ValueError(f"{folder} holds no .txt or .xml pages; name the folder that does")
    return Sheet(folder, [ID, TEXT], [ids, texts], origins, "pages")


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
    return Sheet(path, [TEXT], [[text]], [path], "pages")


def _read_page(path: Path, encoding: str) -> str | None:
    if path.suffix.lower() == ".xml":
        return read_layout(path)
    return join_lines(read_lines(str(path), encoding))
