"""Word error rates for Tibetan. `tibwer` re-exports the metrics and the segmenters."""

from tibwer_segment.api import (
    bert_segment,
    bert_wer,
    botok_segment,
    botok_wer,
    gemini_segment,
    gemini_wer,
    tagger_wer,
    wer,
    word_segment,
)
from tibwer_segment.bert import BertSegmenter
from tibwer_segment.botok_words import BotokSegmenter
from tibwer_segment.gemini import GeminiSegmenter
from tibwer_segment.segmenter import SegmentationError, fallback_counts, reset_fallback_counts
from tibwer_segment.spelling import botok_preset, from_wylie, is_standard_syllable
from tibwer_segment.tagger import TaggerSegmenter
from tibwer_segment.version import __version__

__all__ = [
    "BertSegmenter",
    "BotokSegmenter",
    "GeminiSegmenter",
    "SegmentationError",
    "TaggerSegmenter",
    "__version__",
    "bert_segment",
    "bert_wer",
    "botok_preset",
    "botok_segment",
    "botok_wer",
    "fallback_counts",
    "from_wylie",
    "gemini_segment",
    "gemini_wer",
    "is_standard_syllable",
    "reset_fallback_counts",
    "tagger_wer",
    "wer",
    "word_segment",
]
