"""Running botok itself."""

import csv
import re
import sys
import tempfile
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, redirect_stdout
from pathlib import Path
from typing import Any

from tibwer_segment.dictionary.files import PARTS, Dictionary
from tibwer_segment.letters import Span
from tibwer_segment.libraries import botok_module, botok_version
from tibwer_segment.loading import Lock, loaded_once

_lock = Lock()
_TSEKS = ("་", "༌")
_UNPADDED = re.compile(r"[^\s\u180e\u200b\ufeff་༌](.*[^\s\u180e\u200b\ufeff་༌])?", re.DOTALL)


@contextmanager
def _alone_and_quiet() -> Iterator[None]:
    # A tokenizer keeps the current text on itself, and warns of every precomposed letter.
    with _lock, warnings.catch_warnings():
        warnings.filterwarnings("ignore", module=r"botok\b")
        yield


@contextmanager
def reading(dictionary: Dictionary) -> Iterator[None]:
    """Around whatever gives botok the dictionary's text."""
    _check_encoding(dictionary)
    try:
        with _alone_and_quiet():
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
    # botok writes a pickle beside the folder it reads, trusts one that it finds there, and goes to
    # the network if the folder is missing. So it only ever sees a copy.
    botok = botok_module()
    with tempfile.TemporaryDirectory(prefix="tibwer-") as scratch:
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


def _check_encoding(dictionary: Dictionary) -> None:
    """botok's own error would not name the file."""
    for name, content in dictionary.files.items():
        try:
            content.decode()
        except UnicodeDecodeError as error:
            raise ValueError(
                f"{name} of the dictionary in {dictionary.folder} is not UTF-8, at byte "
                f"{error.start}; save it as UTF-8, or remove it"
            ) from None


def tokenize(tokenizer: Any, text: str) -> list[str]:
    with _alone_and_quiet():
        return [_cleaned(token) for token in tokenizer.tokenize(text.strip())]


def tokenize_with_spans(tokenizer: Any, text: str) -> tuple[list[str], list[Span]]:
    """Neither, if the tokenizer raises or is a stand-in that gives no places."""
    stripped = len(text) - len(text.lstrip())
    try:
        with _alone_and_quiet():
            tokens = tokenizer.tokenize(text.strip())
        places = [(stripped + token.start, stripped + token.start + token.len) for token in tokens]
    except Exception:
        return [], []
    words, spans, limit = list(map(_cleaned, tokens)), [], len(text)
    # botok's tokens can overlap. What two share goes to the later.
    for word, (start, stop) in zip(reversed(words), reversed(places), strict=True):
        if unpadded := _UNPADDED.search(text, start, stop):
            start, stop = unpadded.span()
            stop += word.endswith("་") and text.startswith(_TSEKS, stop)
        stop = min(stop, limit)
        limit = min(start, stop)
        spans.append((limit, stop))
    return words, spans[::-1]


def _cleaned(token: Any) -> str:
    cleaned: str = token["text_cleaned"] if hasattr(token, "__getitem__") else token.text_cleaned
    return cleaned
