"""What the three segmenters share: the cache, fallbacks, progress and pickling."""

import os
import sys
from abc import abstractmethod
from collections.abc import Callable, Iterator, MutableMapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, field, fields
from typing import Any, ClassVar, TypeAlias

import tibwer
from tibwer import Segmentation
from tibwer_segment.answers import Answer, Answers
from tibwer_segment.arguments import check_kind
from tibwer_segment.failures import OnError, count_fallbacks
from tibwer_segment.stores import open_store

Cache: TypeAlias = MutableMapping[Any, Any] | str | os.PathLike[str] | None


@dataclass(frozen=True, kw_only=True, eq=False)
class WordSegmenter(tibwer.Segmenter):
    """Holds settings only. Whatever is slow to load is loaded on first use, once a process."""

    cache: Cache = field(default=None, repr=False)
    on_error: OnError = "fallback"

    _name: ClassVar[str]

    def __post_init__(self) -> None:
        tibwer.check_choice("on_error", self.on_error, OnError)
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
            found = {text: Segmentation(tokens) for text, tokens in store.get(distinct).items()}
            if missing := [text for text in distinct if text not in found]:
                with (
                    closing(self._answer(missing)) as batches,
                    _progress(self._name, len(missing)) as advance,
                ):
                    for answers in batches:
                        store.put(answers)
                        found.update((answer.text, self._settle(answer)) for answer in answers)
                        advance(len(answers))
        segmentations = [found[text] for text in texts]
        count_fallbacks(self._name, sum(each.fallback for each in segmentations))
        return segmentations

    def _settle(self, answer: Answer) -> Segmentation:
        if not isinstance(answer.outcome, Exception):
            return Segmentation(answer.outcome)
        if self.on_error == "raise" or isinstance(answer.outcome, MemoryError):
            raise answer.outcome
        return Segmentation(tibwer.syllable_segment(answer.text), fallback=True)

    def __getstate__(self) -> dict[str, Any]:
        """The settings. A dict cache, a client and a key are left behind."""
        state = {
            each.name: getattr(self, each.name) if each.repr else None for each in fields(self)
        }
        for name in ("tokenizer", "nlp"):
            if getattr(self, name, None) is not None:
                # Without it the copy would quietly give other words.
                raise TypeError(
                    f"a segmenter with {name}= cannot be pickled; name a folder instead, "
                    "with dictionary= or model="
                )
        if not isinstance(self.cache, MutableMapping):
            state["cache"] = self.cache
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
