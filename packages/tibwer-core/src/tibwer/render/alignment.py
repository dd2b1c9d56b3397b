"""Showing an alignment: as pieces that face each other, and as one line with its edits in place."""

import unicodedata
from collections.abc import Iterable, Iterator
from typing import Any, Literal, NamedTuple

from tibwer.alignment.sequences import EditOperation, align
from tibwer.model.escaping import is_mark, spell_out, visible
from tibwer.model.tokens import Span, Tokens
from tibwer.scoring.edits import Edits
from tibwer.text.segmenters import TSEK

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
        """Return both sides for display.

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


class Stretch(NamedTuple):
    """Part of a sentence, from one point of its alignment to another: units, and their edits."""

    reference: range
    prediction: range
    edits: slice


def pieces_of(edits: Edits, sentence: int, stretch: Stretch | None = None) -> list[Piece]:
    """Cut a sentence's normalised texts, or a stretch of them, in pieces that face each other."""
    ref, ref_spans = _side(edits.references, sentence, stretch and stretch.reference)
    hyp, hyp_spans = _side(edits.predictions, sentence, stretch and stretch.prediction)
    i, j = (stretch.reference.start, stretch.prediction.start) if stretch else (0, 0)
    found = edits.operations(stretch.edits if stretch else edits.of(sentence))
    steps = _walk(ref_spans, hyp_spans, {(e.ref_index - i, e.hyp_index - j): e for e in found})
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


def _side(tokens: Tokens, sentence: int, units: range | None) -> tuple[str, list[Span]]:
    """Return a text and its spans, closed by an empty one."""
    text, spans = tokens.normalized[sentence], tokens.normalized_spans[tokens.of(sentence)]
    if units is not None:
        start, stop = (
            0 if k == 0 else len(text) if k == len(spans) else spans[k, 0]
            for k in (units.start, units.stop)
        )
        text, spans = text[start:stop], spans[units.start : units.stop] - start
    return text, [*spans.tolist(), (len(text), len(text))]


def _walk(
    ref: list[Span], hyp: list[Span], at: dict[tuple[int, int], EditOperation]
) -> Iterator[tuple[int, int, bool, EditOperation | None]]:
    """Yield how far each side has come after each pair of units, and after the next gap."""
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
    """Return the places where a cut would tear a stack."""
    marks = set(filter(is_mark, set(text)))
    return {k for k, character in enumerate(text) if character in marks} - {0}


def _operation(edits: list[EditOperation], reference: str, prediction: str) -> Operation:
    if not reference and all(edit.op == "I" for edit in edits):
        return "I"
    return "D" if not prediction and all(edit.op == "D" for edit in edits) else "S"


_FOLDED_ABOVE, _KEPT = 60, 20  # pieces in a row, when a collapsed model inserts thousands
_TERMINAL_COLORS = {"S": 33, "I": 32, "D": 31}
_TINTS = {"S": "#e0a00048", "I": "#20a06040", "D": "#e0404040"}  # legible on light and dark
_PAGE_STYLE = (
    "font:1.5em/2.2 'Noto Serif Tibetan',Jomolhari,Kailasa,'Microsoft Himalaya',"
    "'Tibetan Machine Uni',serif;white-space:pre-wrap"
)


class _Marked(NamedTuple):
    text: str
    op: str | None = None


class _Alignment(str):
    """A string that a notebook shows in colour."""

    _marked: list[_Marked]

    def _repr_html_(self) -> str:
        import html

        body = "".join(
            f'<span style="background:{_TINTS[op]}">{html.escape(text)}</span>'
            if op
            else html.escape(text)
            for text, op in self._marked
        )
        # Notebooks typeset what stands between dollar signs, except under these classes.
        classes = "tex2jax_ignore mathjax_ignore"
        return f'<div lang="bo" class="{classes}" style="{_PAGE_STYLE}">{body}</div>'

    def __reduce__(self) -> tuple[Any, ...]:
        return str, (str(self),)


def format_pieces(pieces: list[Piece], color: bool = False) -> str:
    """Return the reference with its edits in place.

    `color` adds terminal colours to their marks.
    """
    marked = list(_marked(_runs(pieces)))
    parts = (colored(text, op) if op and color else text for text, op in marked)
    alignment = _Alignment("".join(parts))
    alignment._marked = marked
    return alignment


def colored(text: str, op: str) -> str:
    """Give a text the terminal colour of a kind of edit."""
    return f"\x1b[{_TERMINAL_COLORS[op]}m{text}\x1b[0m"


def _runs(pieces: list[Piece]) -> list[list[Piece]]:
    """Group neighbouring edits of one kind, with the tseks between them, as one phrase."""
    runs: list[list[Piece]] = []
    for piece in pieces:
        if piece.edits and len(runs) > 1 and (runs[-2][0].op, runs[-1][0].op) == (piece.op, "U"):
            gap = runs.pop()
            runs[-1] += [*gap, piece]
        elif runs and runs[-1][0].op == piece.op:
            runs[-1].append(piece)
        else:
            runs.append([piece])
    return runs


def _marked(runs: list[list[Piece]]) -> Iterator[_Marked]:
    """Yield the parts of the line. It has the reference's punctuation, but beside an insertion the
    prediction's.
    """
    ops = ["", *(run[0].op for run in runs), ""]
    postponed = None
    for before, run, after in zip(ops, runs, ops[2:], strict=False):
        op = run[0].op
        refs, hyps = zip(*(piece.shown() for piece in run), strict=True)
        ref, hyp = "".join(refs), "".join(hyps)
        if op == "S":
            yield _Marked(f"[{ref}→{hyp}]", op)
        elif op == "D":
            yield _Marked(f"[-{ref}]", op)
        elif op == "I":
            yield _Marked(f"[+{hyp if len(run) <= _FOLDED_ABOVE else _folded(run)}]", op)
            if postponed is not None:
                yield _Marked(postponed)
        elif op == "U" and before == "I":
            yield _Marked("" if postponed else hyp)
        elif op == "U" and after == "I" and ref != hyp:
            # The insertion continues the clause, so the reference's shad comes after it.
            yield _Marked(hyp)
            postponed = ref
            continue
        else:
            # A word can hold its own tsek, which the reference lacks at the end of a clause.
            continued = after == "I" and hyps[-1] == refs[-1] + TSEK
            yield _Marked(ref + TSEK * continued)
        if op != "I":
            postponed = None


def _folded(run: list[Piece]) -> str:
    start = "".join(piece.shown()[1] for piece in run[:_KEPT])
    return f"{start} … {sum(len(piece.edits) for piece in run[_KEPT:])} more"
