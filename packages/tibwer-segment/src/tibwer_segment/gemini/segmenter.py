"""The words that Gemini gives."""

import hashlib
import json
import threading
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tibwer.extend import Segmentation, check_whole, option, warn
from tibwer_segment.answers import Answer, Answers, attempt
from tibwer_segment.arguments import check_amount, check_kind
from tibwer_segment.base import WordSegmenter
from tibwer_segment.failures import OnError, failure
from tibwer_segment.gemini import client as api
from tibwer_segment.gemini import errors
from tibwer_segment.gemini.prompt import PROMPT, question, read_words
from tibwer_segment.gemini.screening import screen_pairs
from tibwer_segment.gemini.threads import ask_all
from tibwer_segment.stores import rescue

_LONGEST_BACKOFF = 60


@dataclass(frozen=True, kw_only=True, eq=False)
class GeminiSegmenter(WordSegmenter):
    """The words that Gemini gives, as in Gem-SWER. Needs the `gemini` extra, or `client`.

    `prompt` replaces the instructions; the text goes after it, or in place of `{text}`. `workers`
    requests run at once, each for at most `timeout` seconds and `max_retries` attempts in all, and
    a worker rests `pause` seconds after each text. A pair is not scored if either text repeats
    more than `max_repetition_ratio`, as a whole or in a stretch of `repetition_window` code
    points. `cache` is a dict or the path of a file. `on_error` says whether a text that gets no
    usable reply is scored by its syllables. `generation_config` is a `GenerateContentConfig` or
    its dict, for settings such as `thinking_config` and `temperature`.
    """

    model: str = "gemini-3.5-flash-lite"
    prompt: str | None = None
    api_key: str | None = field(default=None, repr=False)
    client: Any = field(default=None, repr=False)
    workers: int = 1
    timeout: float = 60.0
    max_retries: int = 3
    pause: float = 0.2
    max_output_tokens: int | None = None
    max_repetition_ratio: float | None = 10.0
    repetition_window: int | None = None
    generation_config: Any = None
    on_error: OnError = "raise"

    _name = "gemini"
    _own_object = "client"

    def __post_init__(self) -> None:
        super().__post_init__()
        check_kind("model", self.model, isinstance(self.model, str) and self.model != "", "a name")
        fits = isinstance(self.prompt, str | None) and self.prompt != ""
        check_kind("prompt", self.prompt, fits, "a text")
        # These two name only the type of a wrong value, which may be the key.
        check_kind("api_key", type(self.api_key), isinstance(self.api_key, str | None), "a string")
        fits = self.client is None or hasattr(self.client, "models")
        check_kind("client", type(self.client), fits, "a google.genai.Client")
        check_whole("workers", self.workers, 1)
        check_whole("max_retries", self.max_retries, 1)
        for name in ("max_output_tokens", "repetition_window"):
            if (count := getattr(self, name)) is not None:
                check_whole(name, count, 1)
        check_amount("timeout", self.timeout)
        check_amount("pause", self.pause, zero=True)
        if self.max_repetition_ratio is not None:
            check_amount("max_repetition_ratio", self.max_repetition_ratio)
        if self.generation_config is not None:
            # A copy, so that the signature stays true.
            object.__setattr__(self, "generation_config", api.read_config(self.generation_config))
            if self.max_output_tokens and "max_output_tokens" in self.generation_config:
                raise ValueError(
                    f"{option('generation_config')} also sets {option('max_output_tokens')}; "
                    "drop one"
                )

    def __getstate__(self) -> dict[str, Any]:
        return super().__getstate__() | {"api_key": None}

    def _cache_key(self) -> str:
        return self._describe()

    def describe(self) -> str:
        # These decide which texts are scored or fall back, but change no stored reply.
        return self._describe(
            max_output_tokens=self.max_output_tokens,
            max_repetition_ratio=self.max_repetition_ratio and float(self.max_repetition_ratio),
            repetition_window=self.max_repetition_ratio and self.repetition_window,
        )

    def _describe(self, **limits: float | None) -> str:
        config = self.generation_config and _digest(
            json.dumps(self.generation_config, sort_keys=True)
        )
        settings = {"prompt": _digest(self.prompt or PROMPT), "config": config, **limits}
        listed = "".join(f",{name}={value}" for name, value in settings.items() if value)
        return f"gemini(model={self.model}{listed})"

    def _check_versions(self, versions: Counter[str]) -> None:
        if len(versions) > 1 or not all(api.is_same_model(self.model, each) for each in versions):
            listed = ", ".join(f"{name!r} for {count}" for name, count in versions.most_common())
            warn(
                f"the signature says {self.model!r}, but Google answered with {listed} of the "
                f"texts; to score with one model's words, name it in {option('model')}"
            )

    def prepare(self) -> None:
        self._connect()

    def _connect(self) -> Any:
        return api.connect(self.api_key) if self.client is None else self.client

    def screen(
        self, predictions: Sequence[str], references: Sequence[str]
    ) -> NDArray[np.bool_] | None:
        if (ratio := self.max_repetition_ratio) is None:
            return None
        return screen_pairs(predictions, references, ratio, self.repetition_window)

    def segment_many(self, texts: Sequence[str]) -> list[Segmentation]:
        paid = self._uncached  # made here, before the workers share it
        try:
            return super().segment_many(texts)
        except (PermissionError, ValueError) as error:
            if paid and error.args and (path := rescue(list(paid.values()), self._cache_key())):
                kept = f"to reuse the {len(paid)} replies so far, pass"
                error.args = (f"{error.args[0]}; {kept} {option('cache', path)}",)
            raise

    def _answer(self, texts: list[str]) -> Answers:
        if blank := [Answer(text, []) for text in texts if not text.strip()]:
            yield blank
        if texts := [text for text in texts if text.strip()]:
            yield from ask_all(partial(self._ask, self._connect()), texts, self.workers, self.pause)

    def _ask(self, client: Any, text: str, stop: threading.Event) -> Answer:
        try:
            reply = self._request(client, text, stop)
        except Exception as error:
            errors.raise_if_fatal(error, client, self.model)
            ours = failure("gemini", text, errors.summary(error, client))
            answer = Answer(text, ours if api.is_genuine(client) else error)
        else:
            version = getattr(reply, "model_version", None)
            answer = attempt(partial(read_words, reply), text, str(version) if version else None)
        if isinstance(answer.outcome, Exception):
            # Raised in the worker, so that the other workers' answers are still kept.
            self._raise_unless_tolerated(answer.outcome)
        elif self.cache is None:
            self._uncached[text] = answer
        return answer

    @cached_property
    def _uncached(self) -> dict[str, Answer]:
        """The replies that were paid for, and that an error would otherwise lose."""
        return {}

    def _request(self, client: Any, text: str, stop: threading.Event) -> Any:
        config = api.default_config(self.model) | (self.generation_config or {})
        if self.max_output_tokens is not None:
            config["max_output_tokens"] = int(self.max_output_tokens)
        if api.is_genuine(client):
            config["http_options"] = api.http_options(client, self.model, self.timeout)
        contents = question(self.prompt or PROMPT, text)
        tries = 0
        while True:
            try:
                return client.models.generate_content(
                    model=self.model, contents=contents, config=config
                )
            except Exception as error:
                delay = max(errors.requested_delay(error), min(2**tries, _LONGEST_BACKOFF))
                tries += 1
                if not errors.is_transient(error) or tries == self.max_retries or stop.wait(delay):
                    raise


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:12]
