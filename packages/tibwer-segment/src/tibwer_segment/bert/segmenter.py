"""The words of a part-of-speech tagger."""

import os
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from tibwer_segment.answers import Answer, Answers, attempt
from tibwer_segment.arguments import check_count, check_kind
from tibwer_segment.base import WordSegmenter
from tibwer_segment.bert import windows
from tibwer_segment.bert.model import fits, identify, is_pipeline, load_pipeline
from tibwer_segment.bert.words import read_words
from tibwer_segment.fingerprints import name_of
from tibwer_segment.locks import Lock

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

    def __post_init__(self) -> None:
        super().__post_init__()
        named = isinstance(self.model, str | os.PathLike) and self.model != ""
        check_kind("model", self.model, named, "a name or a folder (a pipeline goes in nlp=)")
        check_kind("nlp", self.nlp, self.nlp is None or callable(self.nlp), "a pipeline")
        trust = self.trust_remote_code
        check_kind("trust_remote_code", trust, isinstance(trust, bool), "True or False")
        check_count("max_syllables", self.max_syllables, optional=True)
        if self.nlp is not None and self.model != BertSegmenter.model:
            raise ValueError(f"nlp has its own model; drop model={self.model!r}")

    def describe(self) -> str:
        if self.nlp is None:
            settings = [f"model={identify(os.path.expanduser(self.model))}"]
        elif is_pipeline(self.nlp) and self.nlp.model.name_or_path:
            settings = [f"nlp={identify(self.nlp.model.name_or_path)}"]
        else:
            settings = [f"nlp={name_of(self.nlp)}"]
        if self.max_syllables is not None:
            settings.append(f"max_syllables={self.max_syllables}")
        if self.trust_remote_code:
            settings.append("trust_remote_code")
        return f"bert({','.join(settings)})"

    def _answer(self, texts: list[str]) -> Answers:
        nlp = self.nlp
        if nlp is None:
            model = os.path.expanduser(self.model)
            nlp = load_pipeline(model, self.device, self.trust_remote_code)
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
                tagged = dict(zip(parts, nlp(parts, batch_size=_BATCH), strict=True))

        def segment(text: str) -> list[str]:
            return [
                word
                for part in self._windows(nlp, text)
                for word in read_words(part, tagged[part] if part in tagged else nlp(part))
            ]

        return [attempt(segment, text, version) for text in texts]

    def _windows(self, nlp: Any, text: str) -> list[str]:
        parts = windows.by_syllables(text, self.max_syllables)
        if is_pipeline(nlp):
            parts = [each for part in parts for each in windows.to_fit(part, partial(fits, nlp))]
        return [part for part in parts if part.strip()]
