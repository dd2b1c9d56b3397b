"""Error rates for Tibetan speech and text recognition.

>>> import tibwer
>>> tibwer.ser("བཀྲ་ཤིས་བདེ་ལེག", "བཀྲ་ཤིས་བདེ་ལེགས།").micro
0.25
"""

import importlib
from typing import TYPE_CHECKING

from tibwer.alignment.backends import Backend, available_backends, simd_path
from tibwer.alignment.sequences import EditOperation, align, distance, edit_counts
from tibwer.compat.displays import aligned_pieces, format_alignment
from tibwer.compat.edits import EditTable, edit_operations, edit_table, segment_all
from tibwer.compat.lesson import align_words, score_corpus
from tibwer.compat.rates import cer, score, ser, stack_er
from tibwer.compat.stored import keep_pickled_paths
from tibwer.metrics.edits import Edit, Edits
from tibwer.metrics.options import Detail, ScoringOptions
from tibwer.metrics.records import Level, Metric, make_segmenter
from tibwer.metrics.scorer import Scorer
from tibwer.metrics.segments import score_segments
from tibwer.model import siblings
from tibwer.model.counts import Counts
from tibwer.model.errors import InputError, ScoringWarning, check_choice, warn
from tibwer.model.escaping import spell_out, spreadsheet_safe, visible
from tibwer.model.inputs.texts import Texts, pair_texts
from tibwer.model.result import Result
from tibwer.model.settings import EmptyReferences, Settings, TieBreak
from tibwer.model.tokens import Tokens
from tibwer.render.output import check_writable, write_atomically
from tibwer.render.pieces import Piece
from tibwer.text.builtin import SYLLABLE_DELIMITERS, syllable_segment
from tibwer.text.cache import DictCache
from tibwer.text.markup.any_of import any_of
from tibwer.text.normalizer import (
    Normalization,
    Normalizer,
    make_normalizer,
    normalize,
    normalize_all,
)
from tibwer.text.repetition import is_degenerate, repetition_ratio
from tibwer.text.segmenter import Segmentation, Segmenter
from tibwer.text.units import Units
from tibwer.version import __version__

if TYPE_CHECKING:
    from tibwer.deferred import (
        Corpus,
        Experiment,
        Findings,
        format_findings,
        format_worst,
        locate,
        read_corpus,
        split_like,
        write_sentences,
    )
    from tibwer_segment import (
        BertSegmenter,
        BotokSegmenter,
        GeminiSegmenter,
        TaggerSegmenter,
        bert_segment,
        bert_wer,
        botok_segment,
        botok_wer,
        fallback_counts,
        gemini_segment,
        gemini_wer,
        reset_fallback_counts,
        tagger_wer,
        wer,
        word_segment,
    )
    from tibwer_stats import (
        bootstrap_ci,
        breakdown,
        cis_overlap,
        compare,
        concentration,
        consensus,
        error_profile,
        gini,
        rank,
        significance_matrix,
        write_report,
    )
else:

    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module 'tibwer' has no attribute {name!r}")
        if name in siblings.OWNERS:
            return siblings.export(name)
        return getattr(importlib.import_module("tibwer.deferred"), name)


keep_pickled_paths()

__all__ = [
    "SYLLABLE_DELIMITERS",
    "Backend",
    "BertSegmenter",
    "BotokSegmenter",
    "Corpus",
    "Counts",
    "Detail",
    "DictCache",
    "Edit",
    "EditOperation",
    "EditTable",
    "Edits",
    "EmptyReferences",
    "Experiment",
    "Findings",
    "GeminiSegmenter",
    "InputError",
    "Level",
    "Metric",
    "Normalization",
    "Normalizer",
    "Piece",
    "Result",
    "Scorer",
    "ScoringOptions",
    "ScoringWarning",
    "Segmentation",
    "Segmenter",
    "Settings",
    "TaggerSegmenter",
    "Texts",
    "TieBreak",
    "Tokens",
    "Units",
    "__version__",
    "align",
    "align_words",
    "aligned_pieces",
    "any_of",
    "available_backends",
    "bert_segment",
    "bert_wer",
    "bootstrap_ci",
    "botok_segment",
    "botok_wer",
    "breakdown",
    "cer",
    "check_choice",
    "check_writable",
    "cis_overlap",
    "compare",
    "concentration",
    "consensus",
    "distance",
    "edit_counts",
    "edit_operations",
    "edit_table",
    "error_profile",
    "fallback_counts",
    "format_alignment",
    "format_findings",
    "format_worst",
    "gemini_segment",
    "gemini_wer",
    "gini",
    "is_degenerate",
    "locate",
    "make_normalizer",
    "make_segmenter",
    "normalize",
    "normalize_all",
    "pair_texts",
    "rank",
    "read_corpus",
    "repetition_ratio",
    "reset_fallback_counts",
    "score",
    "score_corpus",
    "score_segments",
    "segment_all",
    "ser",
    "significance_matrix",
    "simd_path",
    "spell_out",
    "split_like",
    "spreadsheet_safe",
    "stack_er",
    "syllable_segment",
    "tagger_wer",
    "visible",
    "warn",
    "wer",
    "word_segment",
    "write_atomically",
    "write_report",
    "write_sentences",
]


def __dir__() -> list[str]:
    return __all__
