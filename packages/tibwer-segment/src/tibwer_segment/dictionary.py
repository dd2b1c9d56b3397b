"""Finding and reading a botok dictionary, or "dialect pack", and giving it to botok itself."""

import csv
import hashlib
import io
import os
import sys
import tempfile
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, redirect_stdout, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from tibwer.extend import option, write_atomically
from tibwer_segment.cache import absolute, cache_folder
from tibwer_segment.loading import (
    Listing,
    Lock,
    botok_module,
    botok_version,
    combined_hash,
    list_files,
    loaded_once,
)

# The dictionary behind the published word error rates: botok-data at its tag v0.0.1.
COMMIT = "b064171b18fc94dffb4e21c488462c22ec0c1654"
URL = f"https://raw.githubusercontent.com/Esukhia/botok-data/{COMMIT}/dialect_packs/general/"
SHA256 = "6e1317f4d927d3b1db7ad2410a43a57f20b2d6036a22ab58c484dce13edaef5d"
FILES = (
    "adjustments/rules/step2_rules.tsv",
    "dictionary/rules/rdr_basis.tsv",
    "dictionary/words/ancient.tsv",
    "dictionary/words/dagdra.tsv",
    "dictionary/words/exceptions.tsv",
    "dictionary/words/tsikchen.tsv",
    "dictionary/words/uncompound_lexicon.tsv",
    "dictionary/words_non_inflected/particles.tsv",
)

PARTS = ("dictionary", "adjustments")
_BOTOK_FOLDER = "~/Documents/pybo/dialect_packs/general"
_TIMEOUT = 5  # seconds of silence from the server
_lock = Lock()


@dataclass(frozen=True)
class Dictionary:
    """The content of a dictionary's files, kept so that what botok reads is what was hashed."""

    sha256: str
    files: dict[str, bytes] = field(compare=False, repr=False)
    folder: Path = field(compare=False)


def _hashed(files: dict[str, bytes], folder: Path) -> Dictionary:
    hashes = {name: hashlib.sha256(content).hexdigest() for name, content in files.items()}
    return Dictionary(combined_hash(hashes), files, folder)


def read_dictionary(folder: Path) -> Dictionary:
    """Read the files of a folder that botok would read, unless they are loaded and unchanged."""
    names = [name for part in PARTS for name in _tables(os.fspath(folder), part)]
    return _read(folder, list_files(folder, names))


def _tables(folder: str, inside: str, depth: int = 0) -> list[str]:
    try:
        entries = list(os.scandir(os.path.join(folder, inside)))
    except (FileNotFoundError, NotADirectoryError):
        return []
    names = []
    for entry in entries:
        if entry.is_dir(follow_symlinks=not depth):
            names += _tables(folder, f"{inside}/{entry.name}", depth + 1)
        elif depth and entry.name.endswith(".tsv"):
            names.append(f"{inside}/{entry.name}")
    return names


@loaded_once
def _read(folder: Path, listing: Listing) -> Dictionary:
    return _hashed({name: (folder / name).read_bytes() for name, _, _ in listing}, folder)


def find_dictionary(folder: str | os.PathLike[str] | None) -> Dictionary:
    """Read the given folder, or else the one in TIBWER_DICTIONARY, or else the pinned one."""
    name = "TIBWER_DICTIONARY" if folder is None else "dictionary"
    if folder is None and not (folder := os.environ.get(name)):
        return _pinned(cache_folder() / f"dictionary-{COMMIT[:12]}")
    dictionary = read_dictionary(absolute(folder))
    if not any(file.startswith("dictionary/words") for file in dictionary.files):
        raise FileNotFoundError(
            f"{name} is {os.fspath(folder)!r}, where there is no dictionary/words/*.tsv; "
            "name the folder of a botok dialect pack, such as dialect_packs/general, or use "
            f"{option('metric', 'tagger')}, which needs none"
        )
    return dictionary


@loaded_once
def _pinned(ours: Path) -> Dictionary:
    """Find the pinned dictionary in our folder or in botok's, or else download it to ours."""
    for folder in (ours, absolute(_BOTOK_FOLDER)):
        with suppress(OSError):
            found = _hashed({name: (folder / name).read_bytes() for name in FILES}, folder)
            if found.sha256 == SHA256:
                return found
    try:
        found = _hashed({name: _download(name) for name in FILES}, ours)
        if found.sha256 != SHA256:
            raise ValueError("a file has the wrong hash")
    except (OSError, ValueError) as error:
        reason = error if type(error) is ValueError else type(error).__name__
        raise OSError(
            f"cannot download botok's dictionary ({reason}); copy dialect_packs/general from "
            f"https://github.com/Esukhia/botok-data at commit {COMMIT[:12]}, and name that "
            f"folder in {option('dictionary')} or TIBWER_DICTIONARY; or use "
            f"{option('metric', 'tagger')}, whose words need no download"
        ) from error
    # A folder that cannot be written costs the next process a download, and nothing else.
    with suppress(OSError):
        for name, content in found.files.items():
            (ours / name).parent.mkdir(parents=True, exist_ok=True)
            write_atomically(ours / name, content)
    return found


def _download(name: str) -> bytes:
    import pooch  # type: ignore[import-untyped]

    pooch.HTTPDownloader(timeout=_TIMEOUT)(URL + name, received := io.BytesIO(), None)
    return received.getvalue()


@contextmanager
def running_botok() -> Iterator[None]:
    """Let one thread at a time into botok, with its warnings silenced."""
    # A tokenizer keeps the current text on itself, and warns of every precomposed letter.
    with _lock, warnings.catch_warnings():
        warnings.filterwarnings("ignore", module=r"botok\b")
        yield


@contextmanager
def reading(dictionary: Dictionary) -> Iterator[None]:
    """Run code that gives a dictionary to botok, and turn botok's errors into clear ones."""
    for name, content in dictionary.files.items():
        try:
            content.decode()
        except UnicodeDecodeError as error:
            raise ValueError(
                f"{name} of the dictionary in {dictionary.folder} is not UTF-8, at byte "
                f"{error.start}; save it as UTF-8, or remove it"
            ) from None
    try:
        with running_botok():
            yield
    except (SyntaxError, ValueError, LookupError, TypeError, csv.Error) as error:
        raise ValueError(
            f"botok cannot read the dictionary in {dictionary.folder} "
            f"({type(error).__name__}: {error}); correct its files or name another folder"
        ) from error


def check_has_words(dictionary: Dictionary, found: bool) -> None:
    if not found:
        raise ValueError(
            f"the dictionary in {dictionary.folder} has no Tibetan words; name another folder"
        )


@loaded_once
def shared_tokenizer(dictionary: Dictionary) -> Any:
    """Build botok's own tokenizer for a dictionary."""
    # botok writes a pickle beside the folder it reads, trusts one that it finds there, and goes to
    # the network if the folder is missing. So it only ever sees a copy.
    botok = botok_module()
    with tempfile.TemporaryDirectory(prefix="tibwer-", ignore_cleanup_errors=True) as scratch:
        pack = Path(scratch, "pack")
        for part in PARTS:
            (pack / part).mkdir(parents=True)
        for name, content in dictionary.files.items():
            (pack / name).parent.mkdir(parents=True, exist_ok=True)
            (pack / name).write_bytes(content)
        # Before 0.9, botok prints its progress, which must not end up among results.
        chatty = botok_version().startswith("0.8")
        with reading(dictionary), redirect_stdout(sys.stderr) if chatty else nullcontext():
            tokenizer = botok.WordTokenizer(config=botok.Config.from_path(pack))
    check_has_words(dictionary, bool(tokenizer.tok.trie.head.children))
    return tokenizer
