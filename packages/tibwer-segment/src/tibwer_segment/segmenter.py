"""The base class of the word segmenters, with their fallbacks and their checks of settings."""

import functools
import os
import re
import reprlib
import sys
from abc import abstractmethod
from collections import Counter
from collections.abc import Callable, Generator, Iterable, Iterator, MutableMapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, field, fields
from itertools import pairwise
from typing import Any, ClassVar, Literal, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

import tibwer
from tibwer.extend import Segmentation, Segmenter, Spans, Units, check_choice, option, warn
from tibwer_segment.cache import Answer, Cache, open_store
from tibwer_segment.loading import Lock

Answers: TypeAlias = Generator[list[Answer], None, None]
Span: TypeAlias = tuple[int, int]
OnError = Literal["fallback", "raise"]

_counts: Counter[str] = Counter()
_lock = Lock()
_DELIMITER = re.compile(f"[{tibwer.SYLLABLE_DELIMITERS}]")
_VISIBLE = re.compile(r"\S")
_TIBETAN_LETTER = re.compile("[\u0f40-\u0fbc]")


@dataclass(frozen=True, kw_only=True, eq=False)
class WordSegmenter(Segmenter):
    """Adds a cache, fallbacks, spans and progress to the `_answer` method of a subclass.

    An instance holds settings only. Whatever is slow to load is loaded on first use.
    """

    cache: Cache = field(default=None, repr=False)
    on_error: OnError = "fallback"

    _name: ClassVar[str]
    _own_object: ClassVar[str] = ""
    """The setting that takes an object of the user's, in place of what would be loaded."""

    def __post_init__(self) -> None:
        check_choice("on_error", self.on_error, OnError)
        fits = isinstance(self.cache, MutableMapping | str | os.PathLike | None)
        check_kind("cache", self.cache, fits and self.cache != "", "a dict or the path of a file")

    @abstractmethod
    def _answer(self, texts: list[str]) -> Answers:
        """Segment distinct texts in any order. Each list is stored before the next is made."""

    def _cache_key(self) -> str:
        """Describe the settings that can change the words of a text."""
        return self.describe()

    def segment(self, text: str) -> list[str]:
        """Cut one text into words."""
        return tibwer.segment_all([text], self)[0]

    def segment_many(self, texts: Sequence[str]) -> list[Segmentation]:
        distinct = list(dict.fromkeys(texts))
        with open_store(self.cache, self._cache_key()) as store:
            found = {answer.text: answer for answer in store.get(distinct) if self._trusts(answer)}
            if missing := [text for text in distinct if text not in found]:
                with (
                    closing(self._answer(missing)) as batches,
                    _progress(self._name, len(missing)) as advance,
                ):
                    for answers in batches:
                        store.put(answers)
                        for answer in answers:
                            if isinstance(answer.outcome, Exception):
                                self._raise_unless_tolerated(answer.outcome)
                            found[answer.text] = answer
                        advance(len(answers))
        self._check_versions(Counter(filter(None, (each.model_version for each in found.values()))))
        outcomes = [found[text].outcome for text in texts]
        errors = [outcome for outcome in outcomes if isinstance(outcome, Exception)]
        count_fallbacks(self._name, len(errors))
        if errors and not self._fails_by_design():
            first = errors[0]
            cause = first.args[0] if isinstance(first, SegmentationError) else summarize(first)
            warn(
                f"{self._name} failed on {len(errors)} of {len(texts)} texts, which are split into "
                f"syllables instead of words; {option('on_error', 'raise')} stops at a failure. "
                f"The first: {cause}"
            )
        return [
            Segmentation(tibwer.syllable_segment(text), True)
            if isinstance(outcome, Exception)
            else Segmentation(outcome)
            for text, outcome in zip(texts, outcomes, strict=True)
        ]

    def _trusts(self, cached: Answer) -> bool:
        """Whether words from the cache may be used."""
        return True

    def _check_versions(self, versions: Counter[str]) -> None:
        """Warn if need be, given the number of texts that each version of the model has cut."""

    def spans(self, texts: Sequence[str], units: Units) -> Spans:
        """Find the start and end of each word in its text, without asking a model again."""
        words, place = tuple(map(units.decode, units.ids.tolist())), functools.cache(self._locate)
        rows = zip(texts, pairwise(units.offsets.tolist()), strict=True)
        found = [span for text, (start, stop) in rows for span in place(words[start:stop], text)]
        return np.array(found, np.int64).reshape(-1, 2)

    def _locate(self, words: Sequence[str], text: str) -> list[Span]:
        return locate(words, text)

    def _raise_unless_tolerated(self, error: Exception) -> None:
        if self.on_error == "raise" or isinstance(error, MemoryError):
            raise error

    def _fails_by_design(self) -> bool:
        """Whether fallbacks are part of the metric, rather than a sign that something is broken."""
        return False

    # The settings are frozen, and a client, a model or a cache is meant to be shared.
    def __copy__(self) -> Self:
        return self

    def __deepcopy__(self, memo: object) -> Self:
        return self

    def __getstate__(self) -> dict[str, Any]:
        """Pickle the settings, without a dict cache or anything that was loaded."""
        state = {each.name: getattr(self, each.name) for each in fields(self)}
        if state.get(self._own_object) is not None:
            # Without it the copy would quietly give other words, or ask another server.
            raise TypeError(
                f"a segmenter with {option(self._own_object)} cannot be pickled; leave that out, "
                "or build the segmenter in the process that uses it"
            )
        if isinstance(self.cache, MutableMapping):
            state["cache"] = None
        return state


def attempt(segment: Callable[[str], list[str]], text: str, version: str | None = None) -> Answer:
    try:
        return Answer(text, segment(text), version)
    except Exception as error:
        return Answer(text, error)


def words_of(ids: NDArray[np.uint32], offsets: NDArray[np.int64], decode: Any) -> list[list[str]]:
    """Turn the numbered words from a compiled module into a list of strings for each text."""
    words = np.array([decode(number) for number in range(len(decode))], object)[ids].tolist()
    return [words[start:stop] for start, stop in pairwise(offsets.tolist())]


@contextmanager
def _progress(name: str, total: int) -> Iterator[Callable[[int], object]]:
    """Show a progress bar on a terminal, once the work has taken a second."""
    if sys.stderr is None or not sys.stderr.isatty():
        yield lambda count: None
        return
    from tqdm import tqdm

    with tqdm(desc=name, total=total, unit="text", delay=1, leave=False) as bar:
        yield bar.update


class SegmentationError(ValueError):
    """A segmenter failed on one text, and `on_error` is "raise"."""

    def __str__(self) -> str:
        return f"{super().__str__()}; {option('on_error', 'fallback')} scores its syllables instead"


def failure(segmenter: str, text: str, reason: str) -> SegmentationError:
    return SegmentationError(f"{segmenter} cannot segment {reprlib.repr(text)}: {reason}")


def summarize(error: Exception, secret: str | None = None) -> str:
    """Describe an error in one line, with `secret` hidden."""
    line = f"{type(error).__name__}: {error}"
    return " ".join((line.replace(secret, "<key>") if secret else line).split())[:300]


def count_fallbacks(segmenter: str, count: int) -> None:
    if count:
        with _lock:
            _counts[segmenter] += count


def fallback_counts() -> dict[str, int]:
    """Count the texts that have fallen back to syllables in this process, by segmenter."""
    with _lock:
        return dict(_counts)


def reset_fallback_counts() -> dict[str, int]:
    """Set the counts of fallbacks to zero, and return what they were.

    >>> _ = reset_fallback_counts()
    >>> fallback_counts()
    {}
    """
    with _lock:
        counts = dict(_counts)
        _counts.clear()
    return counts


def check_kind(name: str, value: object, fits: bool, expected: str) -> None:
    if not fits:
        raise TypeError(f"{name} must be {expected}, not {value!r}")


def spells(words: Iterable[str], text: str, markup: str) -> bool:
    """Whether the words hold the text's letters in order. Delimiters and `markup` are ignored."""
    given, wanted = ("".join(tibwer.syllable_segment(each)) for each in ("".join(words), text))
    return given.replace(markup, "") == wanted.replace(markup, "")


def locate(words: Iterable[str], text: str) -> list[Span]:
    """Find the start and end of each word in the text, whatever spaces or marks it gained or lost.

    >>> locate(["བོད ་ ཡིག ་", "ང", "##འི", "།"], "བོད་ཡིག་ངའི་།")
    [(0, 8), (8, 9), (9, 11), (12, 13)]
    """
    spans, end = [], 0
    for word in words:
        start = None
        for character in "".join(word.split()):
            if (found := _find(character, text, end, inside=start is not None)) >= 0:
                start, end = found if start is None else start, found + 1
        spans.append((end if start is None else start, end))
    return spans


def _find(character: str, text: str, at: int, inside: bool) -> int:
    if text.startswith(character, at):
        return at
    # A tsek that a word has gained must not take a later one.
    barrier = _VISIBLE if inside and _DELIMITER.match(character) else _TIBETAN_LETTER
    last = barrier.search(text, at)
    return text.find(character, at, last.end() if last else None)
