"""Finding the dictionary: the user's choice, else the pinned one, downloaded if need be."""

import hashlib
import io
import os
from contextlib import suppress
from pathlib import Path

from tibwer.extend import drafting, option
from tibwer_segment.dictionary import pinned
from tibwer_segment.dictionary.files import Dictionary, read_dictionary
from tibwer_segment.fingerprints import fingerprint
from tibwer_segment.loading import loaded_once
from tibwer_segment.stores import cache_folder

_BOTOK_FOLDER = "~/Documents/pybo/dialect_packs/general"
_TIMEOUT = 5  # seconds of silence from the server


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
    files = {
        name: _kept(ours / name, name) or _download(ours / name, name) for name in pinned.SHA256
    }
    return Dictionary(fingerprint(pinned.SHA256), files, ours)


def _kept(path: Path, name: str) -> bytes | None:
    with suppress(OSError, ValueError):
        return _checked(path.read_bytes(), name)
    return None


def _checked(content: bytes, name: str) -> bytes:
    if hashlib.sha256(content).hexdigest() != pinned.SHA256[name]:
        raise ValueError(name)
    return content


def _download(path: Path, name: str) -> bytes:
    import pooch  # type: ignore[import-untyped]

    try:
        pooch.HTTPDownloader(timeout=_TIMEOUT)(pinned.URL + name, received := io.BytesIO(), None)
        content = _checked(received.getvalue(), name)
    except (OSError, ValueError) as error:
        reason = "a file has the wrong hash" if type(error) is ValueError else type(error).__name__
        raise OSError(
            f"cannot download botok's dictionary ({reason}); copy dialect_packs/general from "
            f"https://github.com/Esukhia/botok-data at commit {pinned.COMMIT[:12]}, and name that "
            f"folder in {option('dictionary')} or TIBWER_DICTIONARY; or use "
            f"{option('metric', 'tagger')}, whose words need no download"
        ) from error
    # A folder that cannot be written costs the next process a download, and nothing else.
    with suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True)
        with drafting(path) as draft:
            draft.write_bytes(content)
    return content
