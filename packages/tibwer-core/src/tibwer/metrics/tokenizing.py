"""From texts to `Tokens`."""

from collections.abc import Sequence
from functools import partial
from typing import TypeVar

from tibwer.metrics.places import find_spans, trace_back
from tibwer.model.tokens import Tokens
from tibwer.text.passes import Pass
from tibwer.text.segmenter import Segmenter
from tibwer.text.units import check_complete, renumber

S = TypeVar("S", bound=Sequence[str])


def normalized(texts: S, normalize: Pass | None) -> S | tuple[str, ...]:
    return tuple(map(normalize, texts)) if normalize else texts


def tokenize(texts: Sequence[str], segmenter: Segmenter, normalize: Pass | None) -> Tokens:
    seen = normalized(tuple(texts), normalize)
    units = segmenter.encode(seen)
    check_complete(units, len(seen))
    numbers: dict[str, int] = {}
    ids = renumber(units, numbers)
    places = partial(find_spans, segmenter), partial(trace_back, normalize)
    return Tokens(texts, seen, ids, units.offsets, list(numbers), *places)
