"""Finding tokens in the text that they came from."""

import re
from collections.abc import Sequence
from itertools import groupby
from typing import TypeAlias

from tibwer.alignment.sequences import align
from tibwer.text.builtin import SYLLABLE_DELIMITERS
from tibwer.text.steps import TSEK

Span: TypeAlias = tuple[int, int]

_BETWEEN = rf"\s{SYLLABLE_DELIMITERS}"
_GAP = re.compile(f"[{_BETWEEN}]*")
_LETTER = re.compile(f"[^{_BETWEEN}]")
# What botok makes an empty token of: a run of punctuation, a numeral, or foreign text.
_NON_WORD = re.compile(rf"(?![\s{TSEK}])[{_BETWEEN}]+|\d+|[^\d{_BETWEEN}]+")


def locate(text: str, tokens: Sequence[str]) -> list[Span]:
    """Where each token stands. Spans are in order and never overlap; some may be empty.

    Word segmenters clean their tokens: they add tseks, drop spaces, and leave nothing of a shad
    or a numeral. The places of such tokens are estimates.
    """
    spans, end = [], 0
    for token in tokens:
        start = text.find(token, end) if token else -1
        if start != end and (start < 0 or not _GAP.fullmatch(text, end, start)):
            return _fill(text, _by_letters(text, tokens))
        end = start + len(token)
        spans.append((start, end))
    return spans


def _by_letters(text: str, tokens: Sequence[str]) -> list[Span | None]:
    """Align the tokens' letters with the text's. A token with no letter there gets None."""
    places = [letter.start() for letter in _LETTER.finditer(text)]
    letters = [(k, letter) for k, token in enumerate(tokens) for letter in _LETTER.findall(token)]
    edits = align("".join(text[p] for p in places), "".join(letter for _, letter in letters))
    lost = {edit.ref_index for edit in edits if edit.op == "D"}
    added = {edit.hyp_index for edit in edits if edit.op == "I"}
    kept_places = (place for i, place in enumerate(places) if i not in lost)
    owners = (owner for j, (owner, _) in enumerate(letters) if j not in added)
    spans: list[Span | None] = [None] * len(tokens)
    for k, place in zip(owners, kept_places, strict=True):
        start, _ = spans[k] or (place, place)
        with_tsek = tokens[k].endswith(TSEK) and text.startswith(TSEK, place + 1)
        spans[k] = (start, place + 1 + with_tsek)
    return spans


def _fill(text: str, found: list[Span | None]) -> list[Span]:
    """Deal what lies between two placed tokens to the unplaced ones there, a run to each."""
    spans: list[Span] = []
    for _, group in groupby(found, key=lambda span: span is None):
        run = list(group)
        if run[0] is not None:
            spans += filter(None, run)
            continue
        after = len(spans) + len(run)
        start = spans[-1][1] if spans else 0
        end = (found[after] or (0, 0))[0] if after < len(found) else len(text)
        dealt = [match.span() for match in _NON_WORD.finditer(text, start, end)]
        if len(dealt) > len(run):
            dealt[len(run) - 1 :] = [(dealt[len(run) - 1][0], dealt[-1][1])]
        spans += dealt + [(end, end)] * (len(run) - len(dealt))
    return spans
