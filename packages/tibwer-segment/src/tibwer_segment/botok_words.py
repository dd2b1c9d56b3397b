"""The segmenter of the metric `wer`: botok's words, from a compiled matcher or botok itself."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path
from typing import Any, Literal

import numpy as np

from tibwer.extend import Spans, Units, check_choice, option
from tibwer_segment._matcher import Lexicon, find_words
from tibwer_segment.cache import Answer
from tibwer_segment.dictionary import (
    Dictionary,
    find_dictionary,
    read_dictionary,
    running_botok,
    shared_tokenizer,
)
from tibwer_segment.lexicon import UNCOMPARED, load_lexicon
from tibwer_segment.loading import name_of, tokens_version
from tibwer_segment.segmenter import (
    Answers,
    SegmentationError,
    Span,
    WordSegmenter,
    attempt,
    check_kind,
    count_fallbacks,
    failure,
    locate,
    words_of,
)

Engine = Literal["auto", "botok"]

_BOTOK_BATCH = 256  # texts between two writes to the cache: about half a second
_TSEKS = ("་", "༌")
_UNPADDED = re.compile(r"[^\s\u180e\u200b\ufeff་༌](.*[^\s\u180e\u200b\ufeff་༌])?", re.DOTALL)


@dataclass(frozen=True, kw_only=True, eq=False)
class BotokSegmenter(WordSegmenter):
    """Cuts words as botok does, for BoTok-SWER, with a compiled matcher.

    `strict` matches the same dictionary over plain syllables, so that no text is lost or ignored.
    `dictionary` is the folder of a botok dialect pack. `engine="botok"` runs botok itself, and
    `tokenizer` is one of botok's that you built. `cache` is a dict or the path of a file.
    `on_error` says whether a text on which botok raises is scored by its syllables.

    >>> BotokSegmenter(strict=True).segment("ངའི་སློབ་གྲྭ། ༢༥")
    ['ང', '-འི་', 'སློབ་གྲྭ', '༢༥']
    """

    strict: bool = False
    dictionary: str | os.PathLike[str] | None = None
    engine: Engine = "auto"
    tokenizer: Any = field(default=None, repr=False)

    _name = "botok"
    _own_object = "tokenizer"

    def __post_init__(self) -> None:
        super().__post_init__()
        check_choice("engine", self.engine, Engine)
        check_kind("strict", self.strict, self.strict in (True, False), "True or False")
        fits = isinstance(self.dictionary, str | os.PathLike | None)
        check_kind("dictionary", self.dictionary, fits, "the path of a folder")
        if self.tokenizer is not None:
            fits = hasattr(self.tokenizer, "tokenize") and not isinstance(self.tokenizer, type)
            check_kind("tokenizer", self.tokenizer, fits, "an instance with a tokenize method")
            if self.dictionary is not None:
                raise ValueError(f"a tokenizer has its own dictionary; drop {option('dictionary')}")
        if self.strict and (self.engine == "botok" or self.tokenizer is not None):
            raise ValueError(
                f"botok has no strict words; drop {option('strict', True)}, "
                f"or {option('engine')} and {option('tokenizer')}"
            )

    @cached_property
    def _dictionary(self) -> Dictionary:
        return find_dictionary(self.dictionary)

    @cached_property
    def _lexicon(self) -> Lexicon | None:
        """The matcher's lexicon, or None if botok itself must run."""
        if self.engine == "botok" or self.tokenizer is not None:
            return None
        lexicon, needs_botok = load_lexicon(self._dictionary)
        return None if needs_botok and not self.strict else lexicon

    @property
    def parallel(self) -> bool:  # type: ignore[override]
        return self.cache is None and self._lexicon is not None

    def prepare(self) -> None:
        if self._lexicon is None:
            self._load_botok()

    def _load_botok(self) -> Any:
        if self.tokenizer is None:
            return shared_tokenizer(self._dictionary)
        return self.tokenizer

    def _fails_by_design(self) -> bool:
        return self.tokenizer is None

    def describe(self) -> str:
        if self.tokenizer is None:
            source = f"dictionary={self._dictionary.sha256[:12]}"
        else:
            source = f"tokenizer={name_of(self.tokenizer)}"
            pack = getattr(getattr(self.tokenizer, "config", None), "dialect_pack_path", None)
            if isinstance(pack, Path):
                source += f",dictionary={read_dictionary(pack).sha256[:12]}"
        return f"{'wer-strict' if self.strict else 'wer'}(botok={tokens_version()},{source})"

    def encode(self, texts: Sequence[str]) -> Units:
        if self.cache is not None or self._lexicon is None:
            ours = not self.strict and self.tokenizer is None
            uncompared = ours and any(map(UNCOMPARED.search, texts))
            return super().encode(texts)._replace(caveats=_caveats(uncompared))
        ids, offsets, decode, failed, uncompared = find_words(
            self._lexicon, tuple(texts), self.strict
        )
        if count := int(np.count_nonzero(failed)):
            self._raise_unless_tolerated(_botok_raises(texts[int(failed.argmax())]))
            count_fallbacks(self._name, count)
        return Units(ids, offsets, decode, failed, _caveats(uncompared))

    def spans(self, texts: Sequence[str], units: Units) -> Spans:
        """Find each word in its text, with its last tsek if its token has one."""
        if self.cache is not None or self._lexicon is None:
            return super().spans(texts, units)
        spans = np.empty((len(units.ids), 2), np.int64)
        find_words(self._lexicon, tuple(texts), self.strict, spans)
        return spans

    def _locate(self, words: Sequence[str], text: str) -> list[Span]:
        # A cache holds no places, so the text is cut again.
        if self._lexicon is None:
            found, spans = tokenize_with_spans(self._load_botok(), text)
        else:
            found, spans = _match_with_spans(self._lexicon, text, self.strict)
        # Otherwise they are a fallback's syllables, or words that the user put in the cache.
        return spans if found == list(words) else locate(words, text)

    def _answer(self, texts: list[str]) -> Answers:
        if self._lexicon is not None:
            yield _match(self._lexicon, texts, self.strict)
            return
        run = _run_botok if self.tokenizer is None else tokenize
        segment = partial(run, self._load_botok())
        for start in range(0, len(texts), _BOTOK_BATCH):
            yield [attempt(segment, text) for text in texts[start : start + _BOTOK_BATCH]]


def _match(lexicon: Lexicon, texts: list[str], strict: bool) -> list[Answer]:
    ids, offsets, decode, failed, _ = find_words(lexicon, tuple(texts), strict)
    found = zip(texts, words_of(ids, offsets, decode), failed.tolist(), strict=True)
    return [Answer(text, _botok_raises(text) if raises else words) for text, words, raises in found]


def _match_with_spans(lexicon: Lexicon, text: str, strict: bool) -> tuple[list[str], list[Span]]:
    spans = np.empty((2 * len(text), 2), np.int64)
    ids, _, decode, _, _ = find_words(lexicon, (text,), strict, spans)
    return list(map(decode, ids.tolist())), list(map(tuple, spans[: len(ids)].tolist()))


def _run_botok(tokenizer: Any, text: str) -> list[str]:
    try:
        return tokenize(tokenizer, text)
    except MemoryError:
        raise
    except Exception as error:
        raise _botok_raises(text) from error


def _botok_raises(text: str) -> SegmentationError:
    reason = f"it raises on this text, which {option('strict', True)} does not"
    return failure("botok", text, reason)


def _caveats(uncompared: bool) -> tuple[str, ...]:
    if not uncompared:
        return ()
    return (
        "botok turns numerals, symbols and foreign text into empty tokens that all match, so "
        f"errors in them are not counted; {option('strict', True)} compares them",
    )


def tokenize(tokenizer: Any, text: str) -> list[str]:
    with running_botok():
        return [_cleaned(token) for token in tokenizer.tokenize(text.strip())]


def tokenize_with_spans(tokenizer: Any, text: str) -> tuple[list[str], list[Span]]:
    """Run botok for words and their spans. Both are empty if it raises or gives no places."""
    stripped = len(text) - len(text.lstrip())
    try:
        with running_botok():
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
