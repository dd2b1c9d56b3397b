"""The words that Gemini gives."""

import hashlib
import threading
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tibwer.extend import check_whole
from tibwer_segment.answers import Answer, Answers, attempt
from tibwer_segment.arguments import check_amount, check_kind
from tibwer_segment.base import WordSegmenter
from tibwer_segment.failures import OnError, failure
from tibwer_segment.gemini import client as api
from tibwer_segment.gemini.prompt import PROMPT, question, read_words
from tibwer_segment.gemini.screening import screen_pairs
from tibwer_segment.gemini.threads import ask_all

_LONGEST_BACKOFF = 60
_LONGEST_DELAY = 600  # seconds; a server that asks for more has run out of a daily quota


@dataclass(frozen=True, kw_only=True, eq=False)
class GeminiSegmenter(WordSegmenter):
    """The words that Gemini gives, as in Gem-SWER. Needs the `gemini` extra, or `client`.

    `prompt` replaces the instructions; the text goes after it, or in place of `{text}`. `workers`
    requests run at once, each for at most `timeout` seconds and `max_retries` attempts in all, and
    a worker rests `pause` seconds after each text. A pair is not scored if either text repeats
    more than `max_repetition_ratio`, as a whole or in a stretch of `repetition_window` code
    points. `cache` is a dict or the path of a file. `on_error` says whether a text that gets no
    usable reply is scored by its syllables.
    """

    model: str = "gemini-2.5-flash-lite"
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
        prompt = hashlib.sha256((self.prompt or PROMPT).encode()).hexdigest()[:12]
        listed = "".join(f",{name}={value}" for name, value in limits.items() if value)
        return f"gemini(model={self.model},prompt={prompt}{listed})"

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

    def _answer(self, texts: list[str]) -> Answers:
        if blank := [Answer(text, []) for text in texts if not text.strip()]:
            yield blank
        if texts := [text for text in texts if text.strip()]:
            yield from ask_all(partial(self._ask, self._connect()), texts, self.workers, self.pause)

    def _ask(self, client: Any, text: str, stop: threading.Event) -> Answer:
        try:
            reply = self._request(client, text, stop)
        except Exception as error:
            api.raise_if_fatal(error, client, self.model)
            ours = failure("gemini", text, api.summary(error, client))
            answer = Answer(text, ours if api.is_genuine(client) else error)
        else:
            version = getattr(reply, "model_version", None)
            answer = attempt(partial(read_words, reply), text, str(version or self.model))
        if isinstance(answer.outcome, Exception):
            # Raised in the worker, so that the other workers' answers are still kept.
            self._raise_unless_tolerated(answer.outcome)
        return answer

    def _request(self, client: Any, text: str, stop: threading.Event) -> Any:
        config: dict[str, Any] = {"temperature": 0.0}
        if self.max_output_tokens is not None:
            config["max_output_tokens"] = int(self.max_output_tokens)
        if api.is_genuine(client):
            config["http_options"] = {"timeout": max(1, round(1000 * self.timeout))}
        contents = question(self.prompt or PROMPT, text)
        tries = 0
        while True:
            try:
                return client.models.generate_content(
                    model=self.model, contents=contents, config=config
                )
            except Exception as error:
                delay = max(api.requested_delay(error), min(2**tries, _LONGEST_BACKOFF))
                tries += 1
                hopeless = not api.is_transient(error) or delay > _LONGEST_DELAY
                if hopeless or tries == self.max_retries or stop.wait(delay):
                    raise
