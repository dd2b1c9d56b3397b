"""Segmenting each text only once: in a dict of the user's, or for the life of an experiment."""

import threading
from collections.abc import Iterable, MutableMapping, Sequence
from itertools import accumulate, pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tibwer.model.errors import warn
from tibwer.model.tokens import Spans, Units, number_tokens, renumber
from tibwer.text.segmenters import Segmentation, Segmenter, encode_all


class CachedTokens(list[str]):
    """Tokens, with the segmenter that made them. Users pickle these, so it is a stored format."""

    segmenter: str


class DictCache:
    """One segmenter's view of a `{text: tokens}` dict.

    A text that another segmenter already holds is kept under a key that names both. Store no
    fallback: the text is then tried again, and so is counted or raises every time.

    >>> shared = {}
    >>> DictCache(shared, "ser").put("ཀ་ཁ", ["ཀ", "ཁ"])
    >>> shared, DictCache(shared, "cer").get(["ཀ་ཁ"])
    ({'ཀ་ཁ': ['ཀ', 'ཁ']}, {})
    """

    def __init__(self, cache: MutableMapping[Any, Any], segmenter: str) -> None:
        if not isinstance(cache, MutableMapping):
            raise TypeError(f"cache for {segmenter} must be a dict such as {{}}, not {cache!r}")
        self._cache = cache
        self._segmenter = segmenter

    def get(self, texts: Iterable[str]) -> dict[str, Sequence[str]]:
        """The tokens of those texts that this segmenter has stored."""
        found: dict[str, Sequence[str]] = {}
        adopted = 0
        for text in texts:
            tokens = self._cache.get(text)
            if tokens is not None and not isinstance(tokens, CachedTokens):
                tokens = self._cache[text] = self._sign(_checked(tokens, text))
                adopted += 1
            if tokens is None or tokens.segmenter != self._segmenter:
                tokens = self._cache.get(self._second_key(text))
            if tokens is not None:
                found[text] = tokens
        if adopted:
            warn(
                f"{adopted} entries of the cache do not say which segmenter made them, and are now "
                f"taken for those of {self._segmenter}; pass an empty dict if they are not"
            )
        return found

    def put(self, text: str, tokens: Iterable[str]) -> None:
        signed = self._sign(tokens)
        if getattr(self._cache.setdefault(text, signed), "segmenter", None) != self._segmenter:
            self._cache[self._second_key(text)] = signed

    def _second_key(self, text: str) -> str:
        return f"{self._segmenter}\0{text}"  # a string, as JSON and shelve need

    def _sign(self, tokens: Iterable[str]) -> CachedTokens:
        signed = CachedTokens(tokens)
        signed.segmenter = self._segmenter
        return signed


class Cached(Segmenter):
    """Gives a dict cache to a segmenter that has none of its own."""

    def __init__(self, segmenter: Segmenter, cache: MutableMapping[Any, Any]) -> None:
        self.unit = segmenter.unit
        self._segmenter = segmenter
        self._cache = DictCache(cache, segmenter.describe())

    def describe(self) -> str:
        return self._segmenter.describe()

    def prepare(self) -> None:
        self._segmenter.prepare()

    def segment(self, text: str) -> Sequence[str]:
        return list(self.segment_many([text])[0].tokens)

    def segment_many(self, texts: Sequence[str]) -> list[Segmentation]:
        found = {text: Segmentation(tokens) for text, tokens in self._cache.get(texts).items()}
        missing = [text for text in texts if text not in found]
        for text, made in zip(missing, self._segmenter.segment_many(missing), strict=True):
            found[text] = made
            if not made.fallback:
                self._cache.put(text, made.tokens)
        return [found[text] for text in texts]

    def encode(self, texts: Sequence[str]) -> Units:
        # Only the built-in segmenters are scored through this, and they cannot fall back.
        return number_tokens([each.tokens for each in self.segment_many(texts)])


def _checked(tokens: Any, text: str) -> Sequence[str]:
    if not isinstance(tokens, list | tuple) or not all(isinstance(t, str) for t in tokens):
        raise TypeError(f"cache[{text!r}] is {tokens!r}, not a list of tokens; remove it")
    return tokens


_NUMBERING = threading.Lock()  # or two threads could give one number to two units


class _Known(NamedTuple):
    ids: NDArray[np.uint32]
    fallback: bool | None
    caveats: tuple[str, ...]


def memoized(segmenter: Segmenter) -> Segmenter:
    """Wrap a segmenter so that it is asked only once for each text.

    A compiled one is left as it is, since it cuts a text faster than that can be looked up.
    """
    compiled = segmenter.parallel and type(segmenter).encode is not Segmenter.encode
    return segmenter if compiled or isinstance(segmenter, _Memoized) else _Memoized(segmenter)


class _Memoized(Segmenter):
    """Remembers a segmenter's answers. Asked again, a model would cost again, and might differ."""

    def __init__(self, inner: Segmenter) -> None:
        self.unit, self._inner = inner.unit, inner
        self._known: dict[str, _Known] = {}
        self._numbers: dict[Any, int] = {}

    def describe(self) -> str:
        return self._inner.describe()

    def prepare(self) -> None:
        self._inner.prepare()

    def screen(
        self, predictions: Sequence[str], references: Sequence[str]
    ) -> NDArray[np.bool_] | None:
        return self._inner.screen(predictions, references)

    def spans(self, texts: Sequence[str], units: Units) -> Spans | None:
        return self._inner.spans(texts, units)

    def segment(self, text: str) -> Sequence[str]:
        units = self.encode([text])
        return list(map(units.decode, units.ids.tolist()))

    def encode(self, texts: Sequence[str]) -> Units:
        if not texts:
            return self._inner.encode(texts)
        if new := tuple(text for text in dict.fromkeys(texts) if text not in self._known):
            self._learn(new)
        ids, fallbacks, caveats = zip(*map(self._known.__getitem__, texts), strict=True)
        return Units(
            np.concatenate(ids),
            np.fromiter(accumulate(map(len, ids), initial=0), np.int64),
            list(self._numbers).__getitem__,
            None if fallbacks[0] is None else np.array(fallbacks),
            tuple(dict.fromkeys(caveat for each in dict.fromkeys(caveats) for caveat in each)),
        )

    def _learn(self, texts: tuple[str, ...]) -> None:
        units = encode_all(self._inner, texts)
        with _NUMBERING:
            ids = renumber(units, self._numbers).view(np.uint32)
        failed = [None] * len(texts) if units.fallbacks is None else units.fallbacks.tolist()
        bounds = pairwise(units.offsets.tolist())
        for text, (start, stop), fallback in zip(texts, bounds, failed, strict=True):
            self._known[text] = _Known(ids[start:stop], fallback, units.caveats)
