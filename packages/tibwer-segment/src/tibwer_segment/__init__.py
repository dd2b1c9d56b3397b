"""Word error rates for Tibetan. `tibwer` re-exports the metrics and the segmenters."""

from tibwer_segment.bert.segmenter import BertSegmenter
from tibwer_segment.dictionary.segmenter import BotokSegmenter
from tibwer_segment.failures import SegmentationError, fallback_counts, reset_fallback_counts
from tibwer_segment.gemini.segmenter import GeminiSegmenter
from tibwer_segment.metrics import bert_wer, botok_wer, gemini_wer, tagger_wer, wer
from tibwer_segment.one_text import bert_segment, botok_segment, gemini_segment, word_segment
from tibwer_segment.presets import botok_preset
from tibwer_segment.spelling import is_standard_syllable
from tibwer_segment.tagger.segmenter import TaggerSegmenter
from tibwer_segment.version import __version__
from tibwer_segment.wylie import from_wylie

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
