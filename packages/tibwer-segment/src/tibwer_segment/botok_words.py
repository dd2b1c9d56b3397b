"""The segmenter of the metric `wer`: botok's words, from a compiled matcher or botok itself."""

import os
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, cast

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
from tibwer_segment.lexicon import FOREIGN, INVISIBLE, load_lexicon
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
_UNPADDED = re.compile(r"[^\s\u180e\u200b\ufeff་༌](.*[^\s\u180e\u200b\ufeff་༌])?", re.DOTALL)


@dataclass(frozen=True, kw_only=True, eq=False)
class BotokSegmenter(WordSegmenter):
    """Cuts words as botok does, for BoTok-SWER, with a compiled matcher.

    Numerals and foreign text keep their text. With `published` they become empty tokens that all
    match, as in published figures. `strict` matches the dictionary over plain syllables instead.
    `dictionary` is the folder of a botok dialect pack. `engine="botok"` runs botok itself, and
    `tokenizer` is one of botok's that you built. `cache` is a dict or the path of a file.
    `on_error` says whether a text on which botok raises is scored by its syllables.

    >>> BotokSegmenter(strict=True).segment("ངའི་སློབ་གྲྭ། ༢༥")
    ['ང', '-འི་', 'སློབ་གྲྭ', '༢༥']
    """

    strict: bool = False
    published: bool = False
    dictionary: str | os.PathLike[str] | None = None
    engine: Engine = "auto"
    tokenizer: Any = field(default=None, repr=False)

    _name = "botok"
    _own_object = "tokenizer"

    def __post_init__(self) -> None:
        super().__post_init__()
        check_choice("engine", self.engine, Engine)
        for name, flag in [("strict", self.strict), ("published", self.published)]:
            check_kind(name, flag, flag in (True, False), "True or False")
        fits = isinstance(self.dictionary, str | os.PathLike | None)
        check_kind("dictionary", self.dictionary, fits, "the path of a folder")
        if self.tokenizer is not None:
            fits = hasattr(self.tokenizer, "tokenize") and not isinstance(self.tokenizer, type)
            check_kind("tokenizer", self.tokenizer, fits, "an instance with a tokenize method")
            if self.dictionary is not None:
                raise ValueError(f"a tokenizer has its own dictionary; drop {option('dictionary')}")
        if self.strict and (self.published or self.engine == "botok" or self.tokenizer is not None):
            raise ValueError(
                f"botok has no strict words; drop {option('strict', True)}, "
                f"or {option('published')}, {option('engine')} and {option('tokenizer')}"
            )

    @property
    def _mode(self) -> str:
        return "strict" if self.strict else "published" if self.published else "default"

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
        return shared_tokenizer(self._dictionary) if self.tokenizer is None else self.tokenizer

    def _trusts(self, cached: Answer) -> bool:
        # A dict that tibetan-wer filled holds empty tokens in place of numerals and foreign text.
        text, words, _ = cached
        emptied = FOREIGN.search(text) and not FOREIGN.search(" ".join(cast(list[str], words)))
        return self.published or not emptied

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
        source += ",foreign=text" if self._mode == "default" else ""
        return f"{'wer-strict' if self.strict else 'wer'}(botok={tokens_version()},{source})"

    def encode(self, texts: Sequence[str]) -> Units:
        if self.cache is not None or self._lexicon is None:
            return super().encode(texts)
        ids, offsets, decode, failed = find_words(self._lexicon, tuple(texts), self._mode)
        if count := int(np.count_nonzero(failed)):
            self._raise_unless_tolerated(_botok_raises(texts[int(failed.argmax())]))
            count_fallbacks(self._name, count)
        return Units(ids, offsets, decode, failed)

    def spans(self, texts: Sequence[str], units: Units) -> Spans:
        """Find each word in its text, with its last tsek if its token has one."""
        if self.cache is not None or self._lexicon is None:
            return super().spans(texts, units)
        spans = np.empty((len(units.ids), 2), np.int64)
        find_words(self._lexicon, tuple(texts), self._mode, spans)
        return spans

    def _locate(self, words: Sequence[str], text: str) -> list[Span]:
        # A cache holds no places, so the text is cut again.
        found, spans = [], []
        if self._lexicon is not None:
            places = np.empty((2 * len(text), 2), np.int64)
            ids, offsets, decode, _ = find_words(self._lexicon, (text,), self._mode, places)
            [found], spans = words_of(ids, offsets, decode), places[: len(ids)].tolist()
        else:
            with suppress(Exception):  # botok raises, or a stand-in for it gives no places
                tokens, words_again = self._tokenize(text)
                found, spans = words_again, _place(tokens, words_again, self._visible(text))
        # Otherwise they are a fallback's syllables, or words that the user put in the cache.
        return spans if found == list(words) else locate(words, text)

    def _answer(self, texts: list[str]) -> Answers:
        if self._lexicon is not None:
            ids, offsets, decode, failed = find_words(self._lexicon, tuple(texts), self._mode)
            found = zip(texts, words_of(ids, offsets, decode), failed.tolist(), strict=True)
            yield [Answer(text, _botok_raises(text) if bad else own) for text, own, bad in found]
            return
        self.prepare()
        for start in range(0, len(texts), _BOTOK_BATCH):
            yield [attempt(self._run_botok, text) for text in texts[start : start + _BOTOK_BATCH]]

    def _run_botok(self, text: str) -> list[str]:
        try:
            return self._tokenize(text)[1]
        except Exception as error:
            if self.tokenizer is not None or isinstance(error, MemoryError):
                raise
            raise _botok_raises(text) from error

    def _tokenize(self, text: str) -> tuple[list[Any], list[str]]:
        """Run botok itself, and return its token objects and their words."""
        tokenizer = self._load_botok()
        with running_botok():
            tokens = list(tokenizer.tokenize(self._visible(text).strip()))
        return tokens, list(map(self._word, tokens))

    def _visible(self, text: str) -> str:
        return text if self.published else INVISIBLE.sub(" ", text)

    def _word(self, token: Any) -> str:
        word: str = token["text_cleaned"] if hasattr(token, "__getitem__") else token.text_cleaned
        if word or self.published:
            return word
        return " ".join(FOREIGN.findall(getattr(token, "text", "")))


def _botok_raises(text: str) -> SegmentationError:
    reason = f"it raises on this text, which {option('strict', True)} does not"
    return failure("botok", text, reason)


def _place(tokens: list[Any], words: list[str], text: str) -> list[Span]:
    """Find the spans of botok's tokens. They can overlap, and what two share goes to the later."""
    stripped, limit, spans = len(text) - len(text.lstrip()), len(text), []
    for token, word in zip(reversed(tokens), reversed(words), strict=True):
        start, stop = stripped + token.start, stripped + token.start + token.len
        if unpadded := _UNPADDED.search(text, start, stop):
            start, stop = unpadded.span()
            stop += word.endswith("་") and text.startswith(("་", "༌"), stop)
        stop = min(stop, limit)
        limit = min(start, stop)
        spans.append((limit, stop))
    return spans[::-1]
