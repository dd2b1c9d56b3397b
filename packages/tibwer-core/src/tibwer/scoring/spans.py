"""Where each unit stands: in the text that was segmented, and in the text that was given."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache, partial

import numpy as np

from tibwer.alignment.sequences import align
from tibwer.model.escaping import is_mark
from tibwer.model.tokens import Spans, Tokens, Units, renumber
from tibwer.text.normalize import Pass, Passes, Replace, normalized
from tibwer.text.segmenters import Segmenter, encode_all


def tokenize(texts: Sequence[str], segmenter: Segmenter, normalize: Pass | None) -> Tokens:
    """Normalise and segment texts, keeping what is needed to find each unit in them."""
    seen = normalized(tuple(texts), normalize)
    units = encode_all(segmenter, seen)
    numbers: dict[str, int] = {}
    ids = renumber(units, numbers)
    places = partial(find_spans, segmenter), partial(trace_back, normalize)
    return Tokens(texts, seen, ids, units.offsets, list(numbers), *places)


def find_spans(segmenter: Segmenter, tokens: Tokens) -> Spans:
    """The segmenter's own spans. If it has none, its tokens are looked up in their texts."""
    # A text that was screened out has no units, and must not reach the segmenter now.
    sizes = (tokens.offsets[1:] - tokens.offsets[:-1]).tolist()
    texts = [text if size else "" for text, size in zip(tokens.normalized, sizes, strict=True)]
    units = Units(tokens.ids.view(np.uint32), tokens.offsets, tokens.units.__getitem__)
    spans = segmenter.spans(texts, units)
    if spans is None:
        found = (_look_up(list(map(str, tokens[row])), text) for row, text in enumerate(texts))
        spans = np.concatenate([np.empty((0, 2), np.int64), *found])
    if np.shape(spans) != (len(tokens.ids), 2):
        raise ValueError(f"the segmenter {segmenter.describe()} did not return a span per unit")
    return np.asarray(spans, np.int64)


def trace_back(normalize: Pass | None, tokens: Tokens) -> Spans:
    """The spans in the given texts of units that were found in the normalised ones."""
    if normalize is None:
        return tokens.normalized_spans
    spans = tokens.normalized_spans.copy()
    for row, (given, seen) in enumerate(zip(tokens.texts, tokens.normalized, strict=True)):
        if given != seen:
            own = tokens.of(row)
            for origins in reversed(list(_changes(normalize, given))):
                spans[own] = _through(origins, spans[own])
    return spans


def _changes(normalize: Pass, text: str) -> Iterator[Spans]:
    """For each pass that changes the text, the span before it of each character after it."""
    for each in normalize if isinstance(normalize, Passes) else [normalize]:
        before, text = text, each(text)
        if text != before:
            yield _origins(each, before, text)


def _through(origins: Spans, spans: Spans) -> Spans:
    """Take spans back through one pass: from their first character's start to their last's end."""
    ends = np.append(0, origins[:, 1])[spans[:, 1]]
    starts = np.append(origins[:, 0], 0)[spans[:, 0]]
    return np.column_stack([np.where(spans[:, 0] < spans[:, 1], starts, ends), ends])


def _characters(start: int, stop: int) -> Spans:
    return np.arange(start, stop, dtype=np.int64)[:, None] + (0, 1)


def _origins(change: Pass, before: str, after: str) -> Spans:
    origins = _characters(0, len(before))
    if isinstance(change, Replace):
        kept = np.ones(len(before), bool)
        for match in change.pattern.finditer(before):
            kept[match.start() + len(change.by) : match.end()] = False
            if change.by:
                origins[match.start(), 1] = match.end()
        return origins[kept]
    if (start := before.find(after)) >= 0:
        return origins[start : start + len(after)]
    # Any other pass, such as a Unicode form, is asked what it makes of each stack.
    marks = "".join(filter(is_mark, set(before)))
    stacks = re.findall(rf"(?s)\w?[{marks}]+|." if marks else "(?s).", before)
    made = {stack: change(stack) for stack in set(stacks)}
    if "".join(map(made.__getitem__, stacks)) != after:
        return _aligned(before, after)
    within = {stack: _within(stack, new) for stack, new in made.items()}
    parts, sizes = [within[stack] for stack in stacks], list(map(len, stacks))
    starts = np.repeat(np.cumsum(sizes) - sizes, list(map(len, parts)))
    origins = np.concatenate(parts)
    origins += starts[:, None]
    return origins


@lru_cache(maxsize=4096)
def _within(stack: str, new: str) -> Spans:
    """Share a stack out among the characters it became. Of two made from one, the first has it."""
    origins = len(stack) - _aligned(stack[::-1], new[::-1])[::-1, ::-1]
    origins[:1, 0], origins[:, 1] = 0, np.append(origins[1:, 0], len(stack))[: len(new)]
    return origins


def _aligned(before: str, after: str) -> Spans:
    """The origin of each character, by aligning the texts. A new one has an empty span."""
    edits = align(before, after)
    gone = [edit.ref_index for edit in edits if edit.op == "D"]
    new = {edit.hyp_index: edit.ref_index for edit in edits if edit.op == "I"}
    origins = np.empty((len(after), 2), np.int64)
    origins[np.delete(np.arange(len(after)), list(new))] = np.delete(
        _characters(0, len(before)), gone, 0
    )
    origins[list(new), 0] = origins[list(new), 1] = list(new.values())
    return origins


def _look_up(tokens: Sequence[str], text: str) -> Spans:
    spans, end = np.empty((len(tokens), 2), np.int64), 0
    for k, token in enumerate(tokens):
        if (start := text.find(token, end)) < 0:
            break
        spans[k] = start, (end := start + len(token))
    else:
        return spans
    # The segmenter rewrote its tokens, as by folding their case.
    sizes = np.array(list(map(len, tokens)))
    ends = np.maximum.accumulate(np.where(sizes > 0, np.cumsum(sizes + 1) - 1, 0))
    return _through(_aligned(text, "\0".join(tokens)), np.column_stack([ends - sizes, ends]))
