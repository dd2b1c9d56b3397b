"""Taking out what a transcript shows but nobody said: speakers' labels and special tokens."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import Any

from tibwer.model._measure import rows_with
from tibwer.model.lines import FileLines
from tibwer.read.contents import TIBETAN, sample
from tibwer.read.rows import Rows

SPECIAL_TOKEN = r"<\|[\w.]+\|>|\[(SPEAKER_TURN|BLANK_AUDIO|_[A-Z]+_\d*)\]|<(sos/eos|blank|pad|/?s)>"
"""Those of Whisper and its ports, of ESPnet and of tokenizers."""

_DIARISED = r"(?i:[\[(](speaker[ _]?[\w?]+|unknown)[\])]:?|(speaker[ _]?\d+)(?::| -|$))"
_COLON = rf" ?[:\uff1a][ \t]*(?=[{TIBETAN}])"
_CAPITALISED = rf"[^\W\d_a-z{TIBETAN}][^\s:\uff1a{TIBETAN}]{{0,30}}"
_NAME = rf"({_CAPITALISED}(?: {_CAPITALISED}){{0,3}}){_COLON}"
# In captions, these are labels wherever they begin a line. Other words may have been said.
_IN_CAPTIONS = f"{_DIARISED}|{_NAME}"
_POSSIBLE = rf"([^\s:།<][^:\n།]{{0,40}}?།?){_COLON}|[\[(]([A-Z][\w .]{{0,40}})[\])] (?=[{TIBETAN}])"
_MOST_NAMES = 50


def without_labels(
    text: str, pattern: str = _IN_CAPTIONS, labels: Collection[str] = ()
) -> tuple[str, str]:
    """Return the first speaker that a text names before a line, and the text without such labels.

    `labels` are those besides the pattern's, which only the whole file shows to be labels.

    >>> without_labels("Host One: ཀ")
    ('Host One', 'ཀ')
    """
    if labels and (first := re.match(_POSSIBLE, text)) and first[0].strip() in labels:
        return first[first.lastindex or 0], without_labels(text[first.end() :], pattern)[1]
    label = re.compile(rf"(?m)(?:^[ \t]*|(?<= )(?=\[(?i:speaker)))(?:{pattern})[ \t]*\n?")
    found = label.search(text)
    return (found[found.lastindex or 0], label.sub("", text)) if found else ("", text)


def only_speech(columns: list[Rows], systems: list[Rows], as_text: bool) -> list[list[Rows]]:
    """Clean the references and the systems. `as_text` says that no line has a label."""
    found = {rows: _possible_labels(rows) for rows in (*columns, *systems)}
    truth = {label for rows in columns for label in found[rows]}

    def clean(rows: Rows, other: Rows) -> Rows:
        if as_text or rows.kind == "pages":
            return _cleaned(rows, "(?!)" if as_text else _DIARISED, ())
        labels = _foreign(found[rows], rows, truth) | _tibetan(found, rows, other)
        return _cleaned(rows, _IN_CAPTIONS if rows.times else _DIARISED, labels)

    return [
        [clean(rows, systems[0]) for rows in columns],
        [clean(rows, (columns or systems)[0]) for rows in systems],
    ]


def _texts(rows: Rows) -> Sequence[Any]:
    return sample(rows.texts) if isinstance(rows.texts, FileLines) else rows.texts


def _marked(texts: Sequence[Any]) -> list[int]:
    """List the rows that have a sign of a label or token. Chinese keyboards type a wide colon."""
    wide = [row for row, text in enumerate(texts) if type(text) is str and "\uff1a" in text]
    return sorted({*rows_with(tuple(texts), "<[(:-"), *wide})


def _possible_labels(rows: Rows) -> Counter[str]:
    texts = _texts(rows)
    starts = (re.match(_POSSIBLE, str(texts[row])) for row in _marked(texts))
    return Counter(found[0].strip() for found in starts if found)


def _is_dialogue(labels: Counter[str], rows: Rows, others: int = 0) -> bool:
    """Tell whether most rows begin with a label, and some label comes again."""
    return 2 * (labels.total() + others) > len(_texts(rows)) > len(labels)


def _in_tibetan(labels: Collection[str]) -> set[str]:
    return {label for label in labels if re.search(f"[{TIBETAN}]", label)}


def _foreign(labels: Counter[str], rows: Rows, truth: set[str]) -> set[str]:
    """Choose the labels in other scripts. What a model makes up once or twice is not one."""
    foreign = labels.keys() - _in_tibetan(labels)
    if _is_dialogue(labels, rows):
        return foreign
    with_colon = {label for label in foreign if label[0] not in "[("}
    if _is_dialogue(labels, rows, sum(map(bool, rows.labels.get("speaker", ())))):
        return with_colon
    names = {label for label in with_colon if label in truth or re.match(_NAME, f"{label}ཀ")}
    return names if rows.times or any(labels[name] > 1 for name in names) else set()


def _tibetan(found: dict[Rows, Counter[str]], rows: Rows, other: Rows) -> set[str]:
    """Choose the labels in Tibetan, where words such as "he said:" look just like a name."""
    labels, is_dialogue = _in_tibetan(found[rows]), _is_dialogue(found[rows], rows)
    if (theirs := _in_tibetan(found[other])) or not labels:
        return labels if len(labels) > 1 and is_dialogue and labels == theirs else set()
    # Only this side has them, so they are names if the other side lacks their words.
    ours, said = ("\n".join(map(str, _texts(each))) for each in (rows, other))
    names = set()
    for label, count in found[rows].most_common(_MOST_NAMES):
        words = label.rstrip(" :\uff1a།་")
        if (count > 1 or is_dialogue) and 2 * (ours.count(words) - said.count(words)) > count:
            names.add(label)
    return names & labels


def _cleaned(rows: Rows, pattern: str, labels: Collection[str]) -> Rows:
    def clean(text: str) -> tuple[str, str]:
        return without_labels(re.sub(SPECIAL_TOKEN, "", text), pattern, labels)

    some = _texts(rows)
    marked = (some[row] for row in _marked(some))
    if not any(isinstance(text, str) and clean(text)[1] != text for text in marked):
        return rows  # a large file stays on the disk
    texts, speakers = list(rows.texts), list(rows.labels.get("speaker", [""] * len(rows)))
    words = list(rows.words) if rows.words else None
    for row in _marked(texts):
        if isinstance(text := texts[row], str) and (found := clean(text))[1] != text:
            texts[row], speakers[row] = found[1].strip(), speakers[row] or found[0]
            if words:
                words[row] = ()  # their places in the text have moved
    named = {"speaker": speakers} if any(speakers) else {}
    return replace(rows, texts=texts, labels={**rows.labels, **named}, words=words)
