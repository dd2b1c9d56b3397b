"""Finding the dictionary: the user's choice, else the pinned one, downloaded if need be."""

import os
import tempfile
from contextlib import suppress
from pathlib import Path

import platformdirs

from tibwer.extend import option
from tibwer_segment.dictionary import pinned
from tibwer_segment.dictionary.files import Dictionary, read_dictionary
from tibwer_segment.fingerprints import fingerprint
from tibwer_segment.loading import loaded_once

_BOTOK_FOLDER = "~/Documents/pybo/dialect_packs/general"
_TIMEOUT = 5  # seconds of silence from the server


def cache_folder() -> Path:
    folder = os.environ.get("TIBWER_CACHE") or platformdirs.user_cache_dir("tibwer")
    return _absolute(folder)


def find_dictionary(folder: str | os.PathLike[str] | None) -> Dictionary:
    if folder is not None:
        return _chosen(folder, "dictionary")
    if folder := os.environ.get("TIBWER_DICTIONARY"):
        return _chosen(folder, "TIBWER_DICTIONARY")
    return _pinned(cache_folder() / f"dictionary-{pinned.COMMIT[:12]}")


def _absolute(folder: str | os.PathLike[str]) -> Path:
    return Path(os.path.abspath(os.path.expanduser(folder)))


def _chosen(folder: str | os.PathLike[str], name: str) -> Dictionary:
    dictionary = read_dictionary(_absolute(folder))
    if not any(file.startswith("dictionary/words") for file in dictionary.files):
        raise FileNotFoundError(
            f"{name} is {os.fspath(folder)!r}, where there is no dictionary/words/*.tsv; "
            "name the folder of a botok dialect pack, such as dialect_packs/general, or use "
            f"{option('metric', 'tagger')}, which needs none"
        )
    return dictionary


@loaded_once
def _pinned(ours: Path) -> Dictionary:
    for folder in (ours, _absolute(_BOTOK_FOLDER)):
        with suppress(OSError):
            dictionary = read_dictionary(folder)
            if dictionary.fingerprint == fingerprint(pinned.SHA256):
                return dictionary
    with suppress(OSError):
        ours.mkdir(parents=True, exist_ok=True)
    if os.access(ours, os.W_OK):
        return _download(ours)
    with tempfile.TemporaryDirectory(prefix="tibwer-") as scratch:
        return _download(Path(scratch))


def _download(folder: Path) -> Dictionary:
    import pooch  # type: ignore[import-untyped]

    fetcher = pooch.create(folder, pinned.URL, registry=pinned.SHA256)
    try:
        files = {
            name: Path(fetcher.fetch(name, downloader=pooch.HTTPDownloader(timeout=_TIMEOUT)))
            for name in pinned.SHA256
        }
    except (OSError, ValueError) as error:
        reason = "a file has the wrong hash" if type(error) is ValueError else type(error).__name__
        raise OSError(
            f"cannot download botok's dictionary ({reason}); copy dialect_packs/general from "
            f"https://github.com/Esukhia/botok-data at commit {pinned.COMMIT[:12]}, and name that "
            f"folder in {option('dictionary')} or TIBWER_DICTIONARY; or use "
            f"{option('metric', 'tagger')}, whose words need no download"
        ) from error
    contents = {name: path.read_bytes() for name, path in files.items()}
    return Dictionary(fingerprint(pinned.SHA256), contents, folder)
