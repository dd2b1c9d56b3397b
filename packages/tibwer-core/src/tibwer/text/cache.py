"""Keeping tokens in the user's dict."""

from collections.abc import Iterable, MutableMapping, Sequence
from typing import Any

from tibwer.model.errors import warn
from tibwer.text.segmenter import Segmentation, Segmenter
from tibwer.text.units import Units, number_tokens


class CachedTokens(list[str]):
    """A list that knows which segmenter made it. Users pickle these, so this name must stay."""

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
