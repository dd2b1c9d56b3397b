"""The alignment of one pair, from its two texts."""

from typing import Any

from tibwer.compat.scorers import edits_of_pair, scorer_for
from tibwer.metrics.records import Level, Metric
from tibwer.model.inputs.texts import as_text
from tibwer.model.settings import TieBreak
from tibwer.render.alignment import format_pieces
from tibwer.render.pieces import Piece, pieces_of
from tibwer.text.normalizer import Normalization
from tibwer.text.segmenter import Segmenter


def aligned_pieces(
    prediction: str,
    reference: str,
    level: Level | Metric | Segmenter = "syllable",
    *,
    normalize: Normalization = False,
    tie_break: TieBreak = "insertion",
    **segment_kwargs: Any,
) -> list[Piece]:
    """Both texts, after normalisation, cut into pieces that face each other.

    The pieces of each side join up to its whole text, and no cut falls inside a stack.

    >>> [piece[:3] for piece in aligned_pieces("བད།", "བོད།", level="char")]
    [('S', 'བོ', 'བ'), ('M', 'ད', 'ད'), ('M', '།', '།')]
    """
    pair = as_text(prediction, "prediction"), as_text(reference, "reference")
    scorer = scorer_for(level, normalize=normalize, tie_break=tie_break, **segment_kwargs)
    return pieces_of(edits_of_pair(scorer, *pair), 0)


def format_alignment(
    prediction: str,
    reference: str,
    level: Level | Metric | Segmenter = "syllable",
    *,
    color: bool = False,
    normalize: Normalization = False,
    tie_break: TieBreak = "insertion",
    **segment_kwargs: Any,
) -> str:
    """The reference with its edits in place: [reference→prediction], [+inserted], [-deleted].

    `color` adds terminal colours to those marks.

    >>> print(format_alignment("བོད་སྐད་སློབ་ཀྱི་ཡོད", "ང་བོད་ཡིག་སློབ་ཡོད།"))
    [-ང]་བོད་[ཡིག→སྐད]་སློབ་[+ཀྱི]་ཡོད།
    """
    pieces = aligned_pieces(
        prediction, reference, level, normalize=normalize, tie_break=tie_break, **segment_kwargs
    )
    return format_pieces(pieces, color)
