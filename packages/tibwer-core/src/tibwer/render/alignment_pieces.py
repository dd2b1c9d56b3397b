"""The rule that maps edits onto the texts, for every display of an alignment."""

import unicodedata
from collections.abc import Iterable, Iterator
from typing import Any, Literal, NamedTuple

from tibwer.alignment.backends import TieBreak
from tibwer.alignment.sequences import EditOperation, align
from tibwer.metrics.records import Level, Metric, make_segmenter
from tibwer.model.escaping import is_mark, spell_out, visible
from tibwer.model.inputs.texts import as_text
from tibwer.render.alignment_spans import Span, locate
from tibwer.text.normalizer import Normalization, make_normalizer, normalize_pairs
from tibwer.text.segmenter import Segmenter

Operation = Literal["M", "S", "I", "D", "U"]


class Piece(NamedTuple):
    """A stretch of the reference, and the stretch of the prediction that stands against it."""

    op: Operation
    """A match, substitution, insertion or deletion, or "U" for unscored text between units."""
    reference: str
    prediction: str
    edits: tuple[EditOperation, ...] = ()
    """The edits that were scored here. A stack can hold several character edits."""

    def shown(self) -> tuple[str, str]:
        """Both sides for display.

        In an edit, a space is ␣, a token without text is ∅, and a very long text is cut short.
        Two encodings of the same letters are told apart by their code points.
        """
        if not self.edits:
            return visible(self.reference), visible(self.prediction)
        reference = "" if self.op == "I" else spell_out(self.reference)
        prediction = "" if self.op == "D" else spell_out(self.prediction)
        if self.reference != self.prediction and _looks(reference) == _looks(prediction):
            differences = align(self.reference, self.prediction)
            reference += _code_points(edit.ref for edit in differences)
            prediction += _code_points(edit.hyp for edit in differences)
        return reference, prediction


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
    (hyp,), (ref,) = normalize_pairs(
        (as_text(prediction, "prediction"),),
        (as_text(reference, "reference"),),
        make_normalizer(normalize),
    )
    segmenter = make_segmenter(level, **segment_kwargs)
    hyp_tokens, ref_tokens = (found.tokens for found in segmenter.segment_many((hyp, ref)))
    edits = align(ref_tokens, hyp_tokens, tie_break=tie_break)
    steps = _walk(
        _bounded(ref, locate(ref, ref_tokens)), _bounded(hyp, locate(hyp, hyp_tokens)), edits
    )
    ref_joins, hyp_joins = _joins(ref), _joins(hyp)

    pieces = []
    i = j = 0
    held: list[EditOperation] = []
    scored = False
    for ref_end, hyp_end, is_unit, edit in steps:
        scored |= is_unit
        if edit:
            held.append(edit)
        if ref_end in ref_joins or hyp_end in hyp_joins:
            continue
        left, right = ref[i:ref_end], hyp[j:hyp_end]
        if held:
            pieces.append(Piece(_operation(held, left, right), left, right, tuple(held)))
            held.clear()
        elif left or right:
            pieces.append(Piece("M" if scored else "U", left, right))
        i, j, scored = ref_end, hyp_end, False
    return pieces


def _bounded(text: str, spans: list[Span]) -> list[Span]:
    return [*spans, (len(text), len(text))]


def _walk(
    ref: list[Span], hyp: list[Span], edits: list[EditOperation]
) -> Iterator[tuple[int, int, bool, EditOperation | None]]:
    """How far each side has come after each pair of units, and after the gap that follows it."""
    at = {(edit.ref_index, edit.hyp_index): edit for edit in edits}
    i = j = ref_end = hyp_end = 0
    last = len(ref) - 1, len(hyp) - 1
    while True:
        if ref[i][0] > ref_end or hyp[j][0] > hyp_end:
            ref_end, hyp_end = ref[i][0], hyp[j][0]
            yield ref_end, hyp_end, False, None
        if (i, j) == last:
            return
        edit = at.get((i, j))
        if edit is None or edit.op != "I":
            ref_end, i = ref[i][1], i + 1
        if edit is None or edit.op != "D":
            hyp_end, j = hyp[j][1], j + 1
        yield ref_end, hyp_end, True, edit


def _looks(text: str) -> str:
    return unicodedata.normalize("NFKD", text)


def _code_points(characters: Iterable[str | None]) -> str:
    return "".join(f"<U+{ord(character):04X}>" for character in characters if character)


def _joins(text: str) -> set[int]:
    """The places where a cut would tear a stack."""
    marks = set(filter(is_mark, set(text)))
    return {k for k, character in enumerate(text) if character in marks} - {0}


def _operation(edits: list[EditOperation], reference: str, prediction: str) -> Operation:
    if not reference and all(edit.op == "I" for edit in edits):
        return "I"
    return "D" if not prediction and all(edit.op == "D" for edit in edits) else "S"
