"""What the word segmenters share: the cache, fallbacks, spans, progress, copying and pickling."""

import functools
import os
import sys
from abc import abstractmethod
from collections import Counter
from collections.abc import Callable, Iterator, MutableMapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, field, fields
from itertools import pairwise
from typing import Any, ClassVar, Self, TypeAlias

import numpy as np

import tibwer
from tibwer.extend import Segmentation, Segmenter, Spans, Units, check_choice, option
from tibwer_segment.answers import Answers
from tibwer_segment.arguments import check_kind
from tibwer_segment.failures import OnError, count_fallbacks, warn_of_fallbacks
from tibwer_segment.letters import Span, locate
from tibwer_segment.stores import open_store

Cache: TypeAlias = MutableMapping[Any, Any] | str | os.PathLike[str] | None


@dataclass(frozen=True, kw_only=True, eq=False)
class WordSegmenter(Segmenter):
    """Holds settings only. Whatever is slow to load is loaded on first use, once a process."""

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
        """The settings that can change the tokens of a text."""
        return self.describe()

    def segment(self, text: str) -> list[str]:
        """The words of one text."""
        return tibwer.segment_all([text], self)[0]

    def segment_many(self, texts: Sequence[str]) -> list[Segmentation]:
        distinct = list(dict.fromkeys(texts))
        with open_store(self.cache, self._cache_key()) as store:
            found = {answer.text: answer for answer in store.get(distinct)}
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
            warn_of_fallbacks(self._name, len(errors), len(texts), errors[0])
        return [
            Segmentation(tibwer.syllable_segment(text), True)
            if isinstance(outcome, Exception)
            else Segmentation(outcome)
            for text, outcome in zip(texts, outcomes, strict=True)
        ]

    def _check_versions(self, versions: Counter[str]) -> None:
        """Given how many distinct texts each version of the model has cut, now or in the cache."""

    def spans(self, texts: Sequence[str], units: Units) -> Spans:
        """The start and end of each word in its own text. No model is asked again."""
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
        """The settings, without a dict cache or anything that was loaded."""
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


@contextmanager
def _progress(name: str, total: int) -> Iterator[Callable[[int], object]]:
    """A bar that appears on a terminal once the work has taken a second."""
    if sys.stderr is None or not sys.stderr.isatty():
        yield lambda count: None
        return
    from tqdm import tqdm

    with tqdm(desc=name, total=total, unit="text", delay=1, leave=False) as bar:
        yield bar.update
