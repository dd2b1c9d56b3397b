"""The segmenter of the metric `tagger`, whose model ships with the package."""

import hashlib
import io
import os
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from tibwer.extend import Spans, Units, option
from tibwer_segment._tagger import Model, find_words
from tibwer_segment.cache import Answer, absolute
from tibwer_segment.loading import loaded_once
from tibwer_segment.segmenter import Answers, WordSegmenter, check_kind, words_of

SHIPPED = Path(__file__).with_name("models")
"""The folder of the shipped models. None of them may change, since published rates name them."""
_SHIPPED_NAMES = sorted(path.stem for path in SHIPPED.glob("[!.]*.npz"))


@dataclass(frozen=True, kw_only=True, eq=False)
class TaggerSegmenter(WordSegmenter):
    """Cuts words with a small model that ships with tibwer, trained on Classical and Old Tibetan.

    It sees syllables alone, so punctuation and spaces change nothing, and it never fails on a text.
    `model` is the name of a shipped model, or the path of one that you trained. `cache` is a dict
    or the path of a file, and is slower than none.

    >>> TaggerSegmenter().segment("བླ་མའི་ཞལ་ནས། ༢༥")
    ['བླ་མ', '-འི་', 'ཞལ', 'ནས', '༢༥']
    """

    model: str | os.PathLike[str] = "classical-1"

    batch_size = 1 << 19  # the weights fill the cache anyway, and a text is cut once in a batch
    _name = "tagger"

    def __post_init__(self) -> None:
        super().__post_init__()
        fits = isinstance(self.model, str | os.PathLike)
        check_kind("model", self.model, fits, "a name or the path of a file")

    @cached_property
    def _loaded(self) -> tuple[Model, str]:
        """The model, and its description for the signature."""
        shipped = self.model in _SHIPPED_NAMES
        path = SHIPPED / f"{self.model}.npz" if shipped else absolute(self.model)
        if not path.is_file():
            raise FileNotFoundError(
                f"the tagger has no model {os.fspath(self.model)!r}; {option('model')} takes "
                f"{', '.join(_SHIPPED_NAMES)}, or the path of a file from the training script"
            )
        state = path.stat()
        model, digest = _read_model(path, state.st_size, state.st_mtime_ns)
        name = f"model={self.model}," if shipped else ""
        return model, f"tagger({name}sha256={digest[:12]})"

    @property
    def parallel(self) -> bool:  # type: ignore[override]
        return self.cache is None

    def prepare(self) -> None:
        self.describe()

    def describe(self) -> str:
        return self._loaded[1]

    def encode(self, texts: Sequence[str]) -> Units:
        if self.cache is not None:
            return super().encode(texts)
        ids, offsets, decode, _ = find_words(self._loaded[0], tuple(texts))
        return Units(ids, offsets, decode, np.zeros(len(texts), bool))

    def spans(self, texts: Sequence[str], units: Units) -> Spans:
        """Find each word in its text, from its first letter to its last."""
        ids, offsets, decode, spans = find_words(self._loaded[0], tuple(texts))
        if self.cache is not None and not (
            np.array_equal(offsets, units.offsets)
            and list(map(decode, ids.tolist())) == list(map(units.decode, units.ids.tolist()))
        ):
            return super().spans(texts, units)  # words that the user put in the cache
        return spans.astype(np.int64)

    def _answer(self, texts: list[str]) -> Answers:
        ids, offsets, decode, _ = find_words(self._loaded[0], tuple(texts))
        yield list(map(Answer, texts, words_of(ids, offsets, decode)))


@loaded_once
def _read_model(path: Path, size: int, modified: int) -> tuple[Model, str]:
    """Load a model and hash its file. The size and time make a replaced file load anew."""
    content = path.read_bytes()
    try:
        with np.load(io.BytesIO(content)) as arrays:
            model = Model(**arrays)
    except MemoryError:
        raise
    except Exception as error:  # NumPy, zipfile and zlib each raise their own
        raise ValueError(f"{path} is not a model of the tagger, or is damaged") from error
    return model, hashlib.sha256(content).hexdigest()
