"""The words of one text. Further keywords are settings of the segmenter."""

from typing import Any

from tibwer import Scorer
from tibwer_segment.bert.segmenter import BertSegmenter
from tibwer_segment.dictionary.segmenter import BotokSegmenter
from tibwer_segment.failures import OnError
from tibwer_segment.gemini.segmenter import GeminiSegmenter
from tibwer_segment.recent import recent


def word_segment(
    sentence: str,
    tokenizer: Any = None,
    on_error: OnError = BotokSegmenter.on_error,
    **settings: Any,
) -> list[str]:
    """botok's tokens, in which punctuation, numerals and foreign text are empty strings.

    >>> word_segment("ངའི་སློབ་གྲྭ།")
    ['ང', 'འི་', 'སློབ་གྲྭ་', '']
    """
    scorer = recent(_botok_scorer, tokenizer=tokenizer, on_error=on_error, **settings)
    return list(scorer.segmenter.segment(sentence))


def _botok_scorer(**settings: Any) -> Scorer:
    return Scorer(BotokSegmenter(**settings))


botok_segment = word_segment


def bert_segment(
    text: str,
    device: Any = None,
    nlp: Any = None,
    max_syllables: int | None = None,
    on_error: OnError = BertSegmenter.on_error,
    **settings: Any,
) -> list[str]:
    """The words that a part-of-speech tagger finds, cut from the text."""
    return BertSegmenter(
        device=device, nlp=nlp, max_syllables=max_syllables, on_error=on_error, **settings
    ).segment(text)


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
    """The words that Gemini gives. The text is sent to Google."""
    return GeminiSegmenter(
        api_key=api_key,
        model=model,
        max_retries=max_retries,
        max_output_tokens=max_output_tokens,
        client=client,
        pause=pause,
        on_error=on_error,
        **settings,
    ).segment(text)
