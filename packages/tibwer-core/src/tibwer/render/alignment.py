"""An alignment as one line of text. Edits are marked in place, so column widths never matter."""

import html
from collections.abc import Iterator
from typing import Any, NamedTuple

from tibwer.render.pieces import Piece
from tibwer.text.steps import TSEK

_FOLDED_ABOVE, _KEPT = 60, 20  # pieces in a row, when a collapsed model inserts thousands
_TERMINAL_COLORS = {"S": 33, "I": 32, "D": 31}
_TINTS = {"S": "#e0a00048", "I": "#20a06040", "D": "#e0404040"}  # legible on light and dark
_PAGE_STYLE = (
    "font:1.5em/2.2 'Noto Serif Tibetan',Jomolhari,Kailasa,'Microsoft Himalaya',"
    "'Tibetan Machine Uni',serif;white-space:pre-wrap"
)


class _Stretch(NamedTuple):
    text: str
    op: str | None = None


class _Alignment(str):
    """A string that a notebook shows in colour."""

    _stretches: list[_Stretch]

    def _repr_html_(self) -> str:
        body = "".join(
            f'<span style="background:{_TINTS[op]}">{html.escape(text)}</span>'
            if op
            else html.escape(text)
            for text, op in self._stretches
        )
        # Notebooks typeset what stands between dollar signs, except under these classes.
        classes = "tex2jax_ignore mathjax_ignore"
        return f'<div lang="bo" class="{classes}" style="{_PAGE_STYLE}">{body}</div>'

    def __reduce__(self) -> tuple[Any, ...]:
        return str, (str(self),)


def format_pieces(pieces: list[Piece], color: bool = False) -> str:
    """The reference with its edits in place. `color` adds terminal colours to their marks."""
    stretches = list(_stretches(_runs(pieces)))
    alignment = _Alignment(
        "".join(
            f"\x1b[{_TERMINAL_COLORS[op]}m{text}\x1b[0m" if op and color else text
            for text, op in stretches
        )
    )
    alignment._stretches = stretches
    return alignment


def _runs(pieces: list[Piece]) -> list[list[Piece]]:
    """Neighbouring edits of one kind, with the tseks between them, read best as one phrase."""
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


def _stretches(runs: list[list[Piece]]) -> Iterator[_Stretch]:
    """The line has the reference's punctuation, and the prediction's beside an insertion."""
    ops = ["", *(run[0].op for run in runs), ""]
    postponed = None
    for before, run, after in zip(ops, runs, ops[2:], strict=False):
        op = run[0].op
        refs, hyps = zip(*(piece.shown() for piece in run), strict=True)
        ref, hyp = "".join(refs), "".join(hyps)
        if op == "S":
            yield _Stretch(f"[{ref}→{hyp}]", op)
        elif op == "D":
            yield _Stretch(f"[-{ref}]", op)
        elif op == "I":
            yield _Stretch(f"[+{hyp if len(run) <= _FOLDED_ABOVE else _folded(run)}]", op)
            if postponed is not None:
                yield _Stretch(postponed)
        elif op == "U" and before == "I":
            yield _Stretch("" if postponed else hyp)
        elif op == "U" and after == "I" and ref != hyp:
            # The insertion continues the clause, so the reference's shad comes after it.
            yield _Stretch(hyp)
            postponed = ref
            continue
        else:
            # A word can hold its own tsek, which the reference lacks at the end of a clause.
            continued = after == "I" and hyps[-1] == refs[-1] + TSEK
            yield _Stretch(ref + TSEK * continued)
        if op != "I":
            postponed = None


def _folded(run: list[Piece]) -> str:
    start = "".join(piece.shown()[1] for piece in run[:_KEPT])
    return f"{start} … {sum(len(piece.edits) for piece in run[_KEPT:])} more"
