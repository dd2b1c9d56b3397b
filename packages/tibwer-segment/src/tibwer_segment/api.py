"""The functions that score with each word segmenter, or give the words of one text.

The segmenters and `tibwer.Scorer` explain the arguments.
"""

import functools
import os
from collections.abc import Callable
from typing import Any, TypeVar, Unpack, cast

from tibwer import Backend, Detail, Metric, Normalization, Result, Scorer, ScoringOptions, Texts
from tibwer.extend import make_segmenter
from tibwer_segment.bert import BertSegmenter
from tibwer_segment.botok_words import BotokSegmenter, Engine
from tibwer_segment.cache import Cache
from tibwer_segment.gemini import GeminiSegmenter
from tibwer_segment.segmenter import OnError
from tibwer_segment.tagger import TaggerSegmenter

T = TypeVar("T")

_PLAIN = frozenset({bool, int, float, str, type(None)})


def wer(
    predictions: Texts,
    references: Texts,
    normalize: Normalization = False,
    cache: Cache = None,
    backend: Backend = "auto",
    detail: Detail = "full",
    on_error: OnError = BotokSegmenter.on_error,
    *,
    strict: bool = False,
    published: bool = False,
    dictionary: str | os.PathLike[str] | None = None,
    engine: Engine = "auto",
    tokenizer: Any = None,
    **options: Unpack[ScoringOptions],
) -> Result:
    """Compute the word error rate over botok's words (BoTok-SWER), or over strict words.

    >>> wer("ལོ་༡༩", "ལོ་༢༥").micro, wer("ལོ་༡༩", "ལོ་༢༥", published=True).micro
    (0.5, 0.0)
    """
    return _score("wer", **locals())


def tagger_wer(
    predictions: Texts,
    references: Texts,
    normalize: Normalization = False,
    cache: Cache = None,
    backend: Backend = "auto",
    detail: Detail = "full",
    *,
    model: str | os.PathLike[str] = TaggerSegmenter.model,
    **options: Unpack[ScoringOptions],
) -> Result:
    """Compute the word error rate over the words of tibwer's own tagger, which needs no download.

    >>> tagger_wer("བླ་མ་ཞལ་ནས", "བླ་མའི་ཞལ་ནས།")["micro_wer"]
    0.25
    """
    return _score("tagger", **locals())


def bert_wer(
    predictions: Texts,
    references: Texts,
    device: Any = None,
    normalize: Normalization = False,
    cache: Cache = None,
    backend: Backend = "auto",
    detail: Detail = "full",
    max_syllables: int | None = None,
    on_error: OnError = BertSegmenter.on_error,
    nlp: Any = None,
    *,
    model: str | os.PathLike[str] = BertSegmenter.model,
    trust_remote_code: bool = False,
    **options: Unpack[ScoringOptions],
) -> Result:
    """Compute the word error rate over the words of a part-of-speech tagger (BERT-SWER)."""
    return _score("bert", **locals())


def gemini_wer(  # type: ignore[misc]  # `workers` is one of the options, and also has a position
    predictions: Texts,
    references: Texts,
    api_key: str | None = None,
    model: str = GeminiSegmenter.model,
    max_repetition_ratio: float | None = GeminiSegmenter.max_repetition_ratio,
    max_output_tokens: int | None = None,
    normalize: Normalization = False,
    cache: Cache = None,
    backend: Backend = "auto",
    detail: Detail = "full",
    workers: int | None = 1,
    on_error: OnError = GeminiSegmenter.on_error,
    client: Any = None,
    *,
    prompt: str | None = None,
    repetition_window: int | None = GeminiSegmenter.repetition_window,
    timeout: float = GeminiSegmenter.timeout,
    max_retries: int = GeminiSegmenter.max_retries,
    pause: float = GeminiSegmenter.pause,
    generation_config: Any = None,
    **options: Unpack[ScoringOptions],
) -> Result:
    """Compute the word error rate over Gemini's words (Gem-SWER). The texts are sent to Google."""
    return _score("gemini", **locals())


def word_segment(
    sentence: str,
    tokenizer: Any = None,
    on_error: OnError = BotokSegmenter.on_error,
    **settings: Any,
) -> list[str]:
    """Cut one text into botok's words. Punctuation becomes an empty string.

    >>> word_segment("ངའི་སློབ་གྲྭ།")
    ['ང', 'འི་', 'སློབ་གྲྭ་', '']
    """
    return _segment("wer", sentence, settings, tokenizer=tokenizer, on_error=on_error)


def bert_segment(
    text: str,
    device: Any = None,
    nlp: Any = None,
    max_syllables: int | None = None,
    on_error: OnError = BertSegmenter.on_error,
    **settings: Any,
) -> list[str]:
    """Cut one text into the words that a part-of-speech tagger finds."""
    return _segment("bert", **locals())


def gemini_segment(
    text: str,
    api_key: str | None = None,
    model: str = GeminiSegmenter.model,
    max_retries: int = GeminiSegmenter.max_retries,
    max_output_tokens: int | None = None,
    client: Any = None,
    pause: float = GeminiSegmenter.pause,
    on_error: OnError = GeminiSegmenter.on_error,
    **settings: Any,
) -> list[str]:
    """Cut one text into the words that Gemini gives. The text is sent to Google."""
    return _segment("gemini", **locals())


botok_wer, botok_segment = wer, word_segment


def _score(
    metric: Metric, /, predictions: Texts, references: Texts, options: Any, **named: Any
) -> Result:
    return _reuse(Scorer, metric, named | options)(predictions, references)


def _segment(metric: Metric, /, text: str, settings: dict[str, Any], **named: Any) -> list[str]:
    return list(_reuse(make_segmenter, metric, named | settings).segment(text))


def _reuse(build: Callable[..., T], metric: Metric, settings: dict[str, Any]) -> T:
    """Call `build`, or return what it made before, since it takes longer than scoring a pair.

    Nothing is reused that was given an object or a file to read, as either may have changed.
    """
    if (
        (metric == "wer" or settings.get("model") == TaggerSegmenter.model)
        and _PLAIN.issuperset(map(type, settings.values()))
        and settings.get("dictionary") is settings.get("equivalents") is None
    ):
        folders = os.environ.get("TIBWER_DICTIONARY"), os.environ.get("TIBWER_CACHE")
        return cast(T, _built(build, metric, folders, **settings))
    return build(metric, **settings)


@functools.lru_cache(maxsize=16, typed=True)
def _built(build: Callable[..., T], metric: Metric, folders: object, **settings: Any) -> T:
    return build(metric, **settings)
