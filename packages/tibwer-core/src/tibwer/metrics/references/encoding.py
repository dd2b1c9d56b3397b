"""From normalised readings, with their optional units and wildcards, to the aligner's steps."""

import re
from collections.abc import Iterable, Iterator, Sequence, Sized
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from tibwer.alignment.general import steps
from tibwer.metrics.references.rules import Rules
from tibwer.text.builtin import SYLLABLE_DELIMITERS
from tibwer.text.units import Units, check_complete

_BATCH = 2048
_GAP = r"[\s་༌]"
_LETTER = rf"[^\s{SYLLABLE_DELIMITERS}]"
_SIGN = rf"\((?P<optional>[^()]*)\)(?P<gap>{_GAP}*)|(?P<wildcard><\*>){_GAP}*"
_SIGNS = re.compile(_SIGN), re.compile(rf"{_SIGN}|(?<!{_LETTER})@(?!{_LETTER})")
_ONLY_OPTIONAL = re.compile(rf"\([^()]*\)(?:{_GAP}*\([^()]*\))*")


class Piece(NamedTuple):
    text: str
    start: int = 0
    """Where it stands in its reading."""
    optional: bool = False


Part: TypeAlias = Piece | int
"""Text, or a step that is not a unit."""


def parts_of(reading: str, rules: Rules) -> Iterator[Part]:
    """A wildcard takes in the gaps beside it. An optional unit shares its state with one gap."""
    end = 0
    for sign in _SIGNS[rules.keeps_nothing].finditer(reading) if rules.has_signs else ():
        before = reading[end : sign.start()]
        is_last = sign["optional"] and _ONLY_OPTIONAL.fullmatch(reading, sign.start())
        text = (
            re.sub(rf"(?<!{_GAP}){_GAP}+\Z", "", before) if sign["wildcard"] or is_last else before
        )
        yield Piece(text if rules.scores_gaps else before, end)
        if sign["optional"] is None:
            yield steps.WILDCARD if sign["wildcard"] else steps.NOTHING
        elif rules.scores_gaps:
            yield Piece(before[len(text) :], end + len(text), True)
            yield Piece(sign["optional"], sign.start("optional"), True)
            yield Piece(sign["gap"], sign.start("gap"), True)
        else:
            yield Piece(sign["optional"], sign.start("optional"), True)
        end = sign.end()
    yield Piece(reading[end:], end)


class Encoded(NamedTuple):
    units: Units
    """The predictions, then each reference as steps."""
    pieces: list[Piece]
    sizes: NDArray[np.int64]
    """How many units each piece has."""


def batches(pairs: Sized) -> list[slice]:
    """Slices that keep the arrays of a large corpus small. There is always one."""
    return [slice(start, start + _BATCH) for start in range(0, len(pairs) or 1, _BATCH)]


def encode(
    predictions: Sequence[str], references: Iterable[Iterable[Part]], rules: Rules
) -> Encoded:
    pieces: list[Piece] = []
    marks, pieces_before, piece_ends, mark_ends = [], [], [0], [0]
    for parts in references:
        for part in parts:
            if isinstance(part, int):
                marks.append(part)
                pieces_before.append(len(pieces))
            elif part.text:
                pieces.append(part)
        piece_ends.append(len(pieces))
        mark_ends.append(len(marks))
    texts, count = (*predictions, *(piece.text for piece in pieces)), len(predictions)
    units = rules.segmenter.encode(texts)
    check_complete(units, len(texts))
    starts = units.offsets[count:]
    optional = np.array([piece.optional * steps.OPTIONAL for piece in pieces], np.uint32)
    ids = units.ids.astype(np.uint32)
    ids[starts[0] :] += np.repeat(optional, np.diff(starts))
    ids = np.insert(ids, starts[pieces_before], np.array(marks, np.uint32))
    offsets = np.concatenate([units.offsets[:count], starts[piece_ends] + mark_ends])
    if (failed := units.fallbacks) is not None:
        so_far = np.append(0, np.cumsum(failed[count:]))[piece_ends]
        failed = np.concatenate([failed[:count], np.diff(so_far) > 0])
    return Encoded(
        units._replace(ids=ids, offsets=offsets, fallbacks=failed), pieces, np.diff(starts)
    )
