"""A function for each word error rate. The segmenters and `tibwer.Scorer` explain the arguments."""

import os
from typing import Any, Unpack

from tibwer import Backend, Detail, Normalization, Result, Scorer, ScoringOptions, Texts
from tibwer_segment.base import Cache
from tibwer_segment.bert.segmenter import BertSegmenter
from tibwer_segment.dictionary.segmenter import BotokSegmenter, Engine
from tibwer_segment.failures import OnError
from tibwer_segment.gemini.segmenter import GeminiSegmenter
from tibwer_segment.recent import recent
from tibwer_segment.tagger.segmenter import TaggerSegmenter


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
    dictionary: str | os.PathLike[str] | None = None,
    engine: Engine = "auto",
    tokenizer: Any = None,
    **options: Unpack[ScoringOptions],
) -> Result:
    """Word error rate over botok's tokens (BoTok-SWER), or over strict words.

    >>> wer("ལོ་༡༩", "ལོ་༢༥", strict=True)["micro_wer"]
    0.5
    """
    return recent(
        Scorer,
        metric="wer",
        strict=strict,
        dictionary=dictionary,
        engine=engine,
        tokenizer=tokenizer,
        cache=cache,
        on_error=on_error,
        normalize=normalize,
        backend=backend,
        detail=detail,
        **options,
    )(predictions, references)


botok_wer = wer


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
    """Word error rate over the words of tibwer's own tagger, which needs no download.

    >>> tagger_wer("བླ་མ་ཞལ་ནས", "བླ་མའི་ཞལ་ནས།")["micro_wer"]
    0.25
    """
    return recent(
        Scorer,
        metric="tagger",
        model=model,
        cache=cache,
        normalize=normalize,
        backend=backend,
        detail=detail,
        **options,
    )(predictions, references)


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
    """Word error rate over the words of a part-of-speech tagger (BERT-SWER)."""
    return Scorer(
        "bert",
        model=model,
        device=device,
        nlp=nlp,
        max_syllables=max_syllables,
        trust_remote_code=trust_remote_code,
        cache=cache,
        on_error=on_error,
        normalize=normalize,
        backend=backend,
        detail=detail,
        **options,
    )(predictions, references)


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
    repetition_window: int | None = None,
    timeout: float = GeminiSegmenter.timeout,
    max_retries: int = GeminiSegmenter.max_retries,
    pause: float = GeminiSegmenter.pause,
    generation_config: Any = None,
    **options: Unpack[ScoringOptions],
) -> Result:
    """Word error rate over the words that Gemini gives (Gem-SWER). The texts are sent to Google."""
    return Scorer(
        "gemini",
        model=model,
        prompt=prompt,
        api_key=api_key,
        client=client,
        workers=workers,
        timeout=timeout,
        max_retries=max_retries,
        pause=pause,
        generation_config=generation_config,
        max_output_tokens=max_output_tokens,
        max_repetition_ratio=max_repetition_ratio,
        repetition_window=repetition_window,
        cache=cache,
        on_error=on_error,
        normalize=normalize,
        backend=backend,
        detail=detail,
        **options,
    )(predictions, references)
