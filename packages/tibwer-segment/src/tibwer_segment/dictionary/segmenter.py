"""Dictionary words, as botok finds them or strictly."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from itertools import pairwise
from pathlib import Path
from typing import Any, Literal

import numpy as np

from tibwer.extend import Spans, Units, check_choice, option
from tibwer_segment.answers import Answer, Answers, attempt
from tibwer_segment.arguments import check_kind
from tibwer_segment.base import WordSegmenter
from tibwer_segment.dictionary import original
from tibwer_segment.dictionary.files import Dictionary, read_dictionary
from tibwer_segment.dictionary.lexicon import load_lexicon
from tibwer_segment.dictionary.locate import find_dictionary
from tibwer_segment.dictionary.marks import UNCOMPARED
from tibwer_segment.failures import SegmentationError, count_fallbacks, failure
from tibwer_segment.fingerprints import name_of
from tibwer_segment.letters import Span, locate
from tibwer_segment.libraries import tokens_version
from tibwer_segment.matcher._compiled import Lexicon, find_words

Engine = Literal["auto", "botok"]

_BOTOK_BATCH = 256  # texts between two writes to the cache: about half a second


@dataclass(frozen=True, kw_only=True, eq=False)
class BotokSegmenter(WordSegmenter):
    """botok's tokens, as in the published BoTok-SWER, from a compiled matcher.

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
        """None if botok itself must run."""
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
            return original.shared_tokenizer(self._dictionary)
        return self.tokenizer

    def _fails_by_design(self) -> bool:
        return self.tokenizer is None

    def describe(self) -> str:
        if self.tokenizer is None:
            source = f"dictionary={self._dictionary.fingerprint}"
        else:
            source = f"tokenizer={name_of(self.tokenizer)}"
            pack = getattr(getattr(self.tokenizer, "config", None), "dialect_pack_path", None)
            if isinstance(pack, Path):
                source += f",dictionary={read_dictionary(pack).fingerprint}"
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
        """A word takes its last tsek if its token has one, and an empty token what it replaces."""
        if self.cache is not None or self._lexicon is None:
            return super().spans(texts, units)
        spans = np.empty((len(units.ids), 2), np.int64)
        find_words(self._lexicon, tuple(texts), self.strict, spans)
        return spans

    def _locate(self, words: Sequence[str], text: str) -> list[Span]:
        # A cache holds no places, so the text is cut again.
        if self._lexicon is None:
            found, spans = original.tokenize_with_spans(self._load_botok(), text)
        else:
            found, spans = _match_with_spans(self._lexicon, text, self.strict)
        # Otherwise they are a fallback's syllables, or words that the user put in the cache.
        return spans if found == list(words) else locate(words, text)

    def _answer(self, texts: list[str]) -> Answers:
        if self._lexicon is not None:
            yield _match(self._lexicon, texts, self.strict)
            return
        run = _run_botok if self.tokenizer is None else original.tokenize
        segment = partial(run, self._load_botok())
        for start in range(0, len(texts), _BOTOK_BATCH):
            yield [attempt(segment, text) for text in texts[start : start + _BOTOK_BATCH]]


def _match(lexicon: Lexicon, texts: list[str], strict: bool) -> list[Answer]:
    ids, offsets, decode, failed, _ = find_words(lexicon, tuple(texts), strict)
    words = np.array([decode(number) for number in range(len(decode))], object)[ids].tolist()
    spans = pairwise(offsets.tolist())
    return [
        Answer(text, _botok_raises(text) if raises else words[start:stop])
        for text, (start, stop), raises in zip(texts, spans, failed.tolist(), strict=True)
    ]


def _match_with_spans(lexicon: Lexicon, text: str, strict: bool) -> tuple[list[str], list[Span]]:
    spans = np.empty((2 * len(text), 2), np.int64)
    ids, _, decode, _, _ = find_words(lexicon, (text,), strict, spans)
    return list(map(decode, ids.tolist())), list(map(tuple, spans[: len(ids)].tolist()))


def _run_botok(tokenizer: Any, text: str) -> list[str]:
    try:
        return original.tokenize(tokenizer, text)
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
