"""Error rates for Tibetan speech and text recognition.

>>> import tibwer
>>> tibwer.ser("བཀྲ་ཤིས་བདེ་ལེག", "བཀྲ་ཤིས་བདེ་ལེགས།").micro
0.25
"""

import importlib
import sys
from typing import TYPE_CHECKING

from tibwer.alignment.aligner import Backend, available_backends, simd_path
from tibwer.alignment.sequences import EditOperation, align, distance, edit_counts
from tibwer.model import siblings
from tibwer.model.arguments import Texts, any_of
from tibwer.model.errors import InputError, ScoringWarning
from tibwer.model.result import Counts, Result
from tibwer.model.settings import EmptyReferences, Settings, TieBreak
from tibwer.model.tokens import Tokens
from tibwer.scoring.edits import Edit, Edits
from tibwer.scoring.metrics import Level, Metric, make_segmenter
from tibwer.scoring.options import Detail, ScoringOptions
from tibwer.scoring.scorer import Scorer
from tibwer.text.normalize import Normalization, normalize, normalize_all
from tibwer.text.segmenters import (
    SYLLABLE_DELIMITERS,
    Segmentation,
    Segmenter,
    is_degenerate,
    repetition_ratio,
    syllable_segment,
)
from tibwer.version import __version__

# These names are imported on first use, so that a script or the command loads only what it needs.
_DEFERRED = {
    "alignment.locate": "locate",
    "api": "EditTable aligned_pieces cer edit_operations edit_table format_alignment score "
    "score_segments segment_all ser stack_er",
    "experiment.experiment": "Experiment read_corpus",
    "experiment.findings": "Findings",
    "lesson": "align_words score_corpus",
    "read.corpus": "Corpus",
    "render.alignment": "Piece",
    "render.findings": "format_findings",
    "render.sentences": "write_export write_sentences",
    "render.worst": "format_worst",
    "scoring.splitting": "split_like",
}

if TYPE_CHECKING:
    from tibwer.alignment.locate import locate
    from tibwer.api import (
        EditTable,
        aligned_pieces,
        cer,
        edit_operations,
        edit_table,
        format_alignment,
        score,
        score_segments,
        segment_all,
        ser,
        stack_er,
    )
    from tibwer.experiment.experiment import Experiment, read_corpus
    from tibwer.experiment.findings import Findings
    from tibwer.lesson import align_words, score_corpus
    from tibwer.read.corpus import Corpus
    from tibwer.render.alignment import Piece
    from tibwer.render.findings import format_findings
    from tibwer.render.sentences import write_export, write_sentences
    from tibwer.render.worst import format_worst
    from tibwer.scoring.splitting import split_like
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
        if name in siblings.OWNERS:
            return siblings.export(name)
        for module, names in _DEFERRED.items():
            if name in names.split():
                globals()[name] = getattr(importlib.import_module(f"tibwer.{module}"), name)
                return globals()[name]
        raise AttributeError(f"module 'tibwer' has no attribute {name!r}")


# Stored results and caches name their modules by these paths, so the paths are a stored format.
for _path, _module, _name in [
    ("tibwer.scoring.result", "tibwer.model.result", "_restore"),
    ("tibwer.segmentation.cache", "tibwer.text.cache", "CachedTokens"),
]:
    sys.modules[_path] = sys.modules[_module]
    getattr(sys.modules[_module], _name).__module__ = _path
sys.modules["tibwer.segmentation"] = sys.modules["tibwer.text"]

__all__ = [
    "SYLLABLE_DELIMITERS",
    "Backend",
    "BertSegmenter",
    "BotokSegmenter",
    "Corpus",
    "Counts",
    "Detail",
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
    "make_segmenter",
    "normalize",
    "normalize_all",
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
    "split_like",
    "stack_er",
    "syllable_segment",
    "tagger_wer",
    "wer",
    "word_segment",
    "write_export",
    "write_report",
    "write_sentences",
]


def __dir__() -> list[str]:
    return __all__
