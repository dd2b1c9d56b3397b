"""Where each unit stands: in the text that was segmented, and in the text that was given."""

from collections.abc import Iterator, Sequence

import numpy as np

from tibwer.alignment.sequences import align
from tibwer.model.escaping import is_mark
from tibwer.model.tokens import Spans, Tokens
from tibwer.text.passes import Pass, Passes, Replace
from tibwer.text.segmenter import Segmenter
from tibwer.text.units import Units


def find_spans(segmenter: Segmenter, tokens: Tokens) -> Spans:
    """The segmenter's own spans. If it has none, its tokens are looked up in their texts."""
    # A text that was screened out has no units, and must not reach the segmenter now.
    sizes = np.diff(tokens.offsets).tolist()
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
    for row, (given, normalized) in enumerate(zip(tokens.texts, tokens.normalized, strict=True)):
        if given != normalized:
            own = tokens.of(row)
            for origins in reversed(list(_changes(normalize, given))):
                spans[own] = _through(origins, spans[own])
    return spans


def _changes(normalize: Pass, text: str) -> Iterator[Spans]:
    """For each pass that changes the text, the span before it of each character after it."""
    for each in normalize if isinstance(normalize, Passes) else [normalize]:
        before, text = text, each(text)
        if text != before:
            yield _replaced(each, before) if isinstance(each, Replace) else _rewritten(before, text)


def _through(origins: Spans, spans: Spans) -> Spans:
    """From the start of each span's first character to the end of its last."""
    ends = np.append(0, origins[:, 1])[spans[:, 1]]
    starts = np.append(origins[:, 0], 0)[spans[:, 0]]
    return np.column_stack([np.where(spans[:, 0] < spans[:, 1], starts, ends), ends])


def _characters(start: int, stop: int) -> Spans:
    return np.arange(start, stop, dtype=np.int64)[:, None] + (0, 1)


def _replaced(replace: Replace, before: str) -> Spans:
    origins, kept = _characters(0, len(before)), np.ones(len(before), bool)
    for match in replace.pattern.finditer(before):
        kept[match.start() + len(replace.by) : match.end()] = False
        if replace.by:
            origins[match.start(), 1] = match.end()
    return origins[kept]


def _rewritten(before: str, after: str) -> Spans:
    """Code that only returns a text, such as a Unicode form, is followed by aligning the two."""
    if (start := before.find(after)) >= 0:
        return _characters(start, start + len(after))
    edits = align(before, after)
    sources, origins = _characters(0, len(before)), np.empty((len(after), 2), np.int64)
    gone = [edit.ref_index for edit in edits if edit.op == "D"]
    new = [edit for edit in edits if edit.op == "I"]
    # What was merged into a stack, or moved within it, still belongs to that stack.
    changed = {edit.ref_index for edit in edits if edit.op == "S" and is_mark(edit.ref)}
    for k in reversed(gone):
        if k + 1 in changed:
            changed.add(k)
    kept = np.delete(np.arange(len(before)), gone)
    for k in gone:
        at = int(kept.searchsorted(k))
        if k in changed:
            sources[kept[at], 0] = min(sources[kept[at], 0], k)
        elif at and is_mark(before[k]) and sources[kept[at - 1], 1] == k:
            sources[kept[at - 1], 1] = k + 1
    origins[np.delete(np.arange(len(after)), [edit.hyp_index for edit in new])] = sources[kept]
    for edit in new:
        origins[edit.hyp_index] = edit.ref_index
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
    return _through(_rewritten(text, "\0".join(tokens)), np.column_stack([ends - sizes, ends]))
