"""The words of a part-of-speech tagger."""

import os
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from tibwer.extend import check_whole, option
from tibwer_segment.answers import Answer, Answers, attempt
from tibwer_segment.arguments import check_kind
from tibwer_segment.base import WordSegmenter
from tibwer_segment.bert import windows
from tibwer_segment.bert.model import identify, load_pipeline
from tibwer_segment.bert.pipelines import describe_pipeline, find_groups, fits, is_pipeline
from tibwer_segment.bert.words import read_words
from tibwer_segment.fingerprints import name_of
from tibwer_segment.loading import Lock

_BATCH = 32
_lock = Lock()  # a fast tokenizer fails if two threads set its truncation at once


@dataclass(frozen=True, kw_only=True, eq=False)
class BertSegmenter(WordSegmenter):
    """The words of a token classifier, as in BERT-SWER. Needs the `bert` extra, or `nlp`.

    `model` is a name on the Hugging Face Hub or a folder, and `device` defaults to CUDA if there
    is one. `nlp` is a pipeline that you loaded, in place of both. A text is always cut to fit the
    model, and also every `max_syllables` if that is given. `cache` is a dict or the path of a
    file. `on_error` says whether a text on which the model fails is scored by its syllables.

    >>> BertSegmenter(max_syllables=100).describe()
    'bert(model=KoichiYasuoka/tibetan-bert-base-upos,max_syllables=100)'
    """

    model: str | os.PathLike[str] = "KoichiYasuoka/tibetan-bert-base-upos"
    device: Any = None
    nlp: Any = field(default=None, repr=False)
    max_syllables: int | None = None
    trust_remote_code: bool = False

    _name = "bert"
    _own_object = "nlp"

    def __post_init__(self) -> None:
        super().__post_init__()
        named = isinstance(self.model, str | os.PathLike) and self.model != ""
        expected = f"a name or a folder (a pipeline goes in {option('nlp')})"
        check_kind("model", self.model, named, expected)
        usable = self.nlp is None or is_pipeline(self.nlp) or _is_function(self.nlp)
        check_kind("nlp", type(self.nlp), usable, "a token-classification pipeline or a function")
        trust = self.trust_remote_code
        check_kind("trust_remote_code", trust, isinstance(trust, bool), "True or False")
        if self.max_syllables is not None:
            check_whole("max_syllables", self.max_syllables, 1)
        if self.nlp is not None and self.model != BertSegmenter.model:
            raise ValueError(f"nlp has its own model; drop {option('model', self.model)}")

    def describe(self) -> str:
        if self.nlp is None:
            settings = [f"model={identify(os.path.expanduser(self.model))}"]
        elif is_pipeline(self.nlp):
            settings = [describe_pipeline(self.nlp)]
        else:
            settings = [f"nlp={name_of(self.nlp)}"]
        if self.max_syllables is not None:
            settings.append(f"max_syllables={self.max_syllables}")
        if self.trust_remote_code:
            settings.append("trust_remote_code")
        return f"bert({','.join(settings)})"

    def prepare(self) -> None:
        self._load()

    def _load(self) -> Any:
        if self.nlp is not None:
            return self.nlp
        return load_pipeline(os.path.expanduser(self.model), self.device, self.trust_remote_code)

    def _answer(self, texts: list[str]) -> Answers:
        nlp = self._load()
        # Texts of a length need little padding.
        texts = sorted(texts, key=len)
        for start in range(0, len(texts), _BATCH):
            with _lock:
                answers = self._tag(nlp, texts[start : start + _BATCH])
            yield answers

    def _tag(self, nlp: Any, texts: list[str]) -> list[Answer]:
        tagged: dict[str, Any] = {}
        version = None
        if is_pipeline(nlp):
            version = getattr(nlp.model.config, "_commit_hash", None)
            # If the batch fails, each text is tried alone, so that only those at fault fall back.
            with suppress(Exception):
                parts = [part for text in texts for part in self._windows(nlp, text)]
                parts = sorted(dict.fromkeys(parts), key=len)
                tagged = dict(zip(parts, find_groups(nlp, parts, _BATCH), strict=True))

        def groups(part: str) -> Any:
            if part in tagged:
                return tagged[part]
            return find_groups(nlp, [part])[0] if is_pipeline(nlp) else nlp(part)

        def segment(text: str) -> list[str]:
            parts = self._windows(nlp, text)
            return [word for part in parts for word in read_words(part, groups(part))]

        return [attempt(segment, text, version) for text in texts]

    def _windows(self, nlp: Any, text: str) -> list[str]:
        parts = windows.by_syllables(text, self.max_syllables)
        if is_pipeline(nlp):
            parts = [each for part in parts for each in windows.to_fit(part, partial(fits, nlp))]
        return [part for part in parts if part.strip()]


def _is_function(nlp: Any) -> bool:
    """A class, a bare model, a tokenizer or another task's pipeline is callable, but no tagger."""
    return callable(nlp) and not isinstance(nlp, type) and not hasattr(type(nlp), "save_pretrained")
