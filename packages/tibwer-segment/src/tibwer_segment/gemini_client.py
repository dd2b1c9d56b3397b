"""Calling Gemini through google-genai: the key, the requests, their threads and their errors."""

import os
import re
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from contextvars import copy_context
from email.utils import parsedate_to_datetime
from queue import SimpleQueue
from threading import Event, Thread
from typing import Any

from tibwer.extend import option, require
from tibwer_segment.cache import Answer
from tibwer_segment.loading import loaded_once
from tibwer_segment.segmenter import Answers, summarize

_BETA = re.compile("-(latest|preview|exp)")
_TAKES_TEMPERATURE = re.compile(r"gemini-([12][.-]|3-|3\.[0-4]-|3\.5-flash(?!-lite))")
_LONGEST_BACKOFF = 60
_LONGEST_DELAY = 600  # seconds; a server that asks for more has run out of a daily quota
_MALFORMED = AttributeError, LookupError, TypeError, ValueError
_SETTINGS = re.compile("temperature|thinking|generation_?config|output_?tokens", re.IGNORECASE)


def _library() -> Any:
    return require("google.genai", "the metric gemini", "tibwer-segment[gemini]")


def connect(api_key: str | None) -> Any:
    key = api_key or os.environ.get("GEMINI_API_KEY") or os.environ.get("GOOGLE_API_KEY") or ""
    _library()
    if not key.strip():
        raise ValueError(f"Gemini needs an API key; set GEMINI_API_KEY or {option('api_key')}")
    if not re.fullmatch("[!-~]+", key.strip()):
        raise ValueError("the API key holds spaces or unusual characters; check how it was copied")
    url, version = map(os.environ.get, ("GOOGLE_GEMINI_BASE_URL", "GOOGLE_GENAI_API_VERSION"))
    return _client(key.strip(), url, version, os.getpid())


@loaded_once
def _client(key: str, url: str | None, version: str | None, process: int) -> Any:
    """Build a client for each process: a forked child must not share its parent's connections."""
    # Unless told otherwise, the client lets the environment send it to Vertex AI.
    return _library().Client(vertexai=False, api_key=key, http_options={"base_url": url})


def is_genuine(client: Any) -> bool:
    return type(client).__module__.startswith("google.genai")


def http_options(client: Any, model: str, timeout: float) -> dict[str, Any]:
    """Choose a request's timeout and API version, and turn the client's own retries off."""
    options = {"timeout": max(1, round(1000 * timeout)), "retry_options": {"attempts": 1}}
    undecided = getattr(client._api_client, "is_default_api_version", True) and not client.vertexai
    return options | {"api_version": "v1beta"} if undecided and _BETA.search(model) else options


def default_config(model: str) -> dict[str, Any]:
    """Ask for temperature 0 where it works. From 3.5 Flash-Lite on it is ignored or refused."""
    return (
        {} if "gemini-" in model and not _TAKES_TEMPERATURE.search(model) else {"temperature": 0.0}
    )


def read_config(config: Any) -> dict[str, Any]:
    """Check a `GenerateContentConfig` or its dict, and return a dict with canonical keys."""
    try:
        checked = _library().types.GenerateContentConfig.model_validate(config)
        plain: dict[str, Any] = checked.model_dump(mode="json", exclude_unset=True)
    except ValueError as error:
        raise ValueError(
            f"{option('generation_config')} must be a dict that google-genai takes as a "
            f"GenerateContentConfig ({summarize(error)})"
        ) from None
    if "http_options" in plain:  # which may hold a key, and must not be pickled
        raise ValueError(
            f"{option('generation_config')} cannot hold http_options; "
            f"use {option('timeout')}, or give them to a {option('client')}"
        )
    return plain


def is_same_model(asked: str, served: str) -> bool:
    """Whether a reply's `model_version` is the model asked for, or a numbered release of it."""
    asked, served = (name.rpartition("/")[2] for name in (asked, served))
    return bool(re.fullmatch(rf"{re.escape(asked)}(-\d{{3}})?", served))


def generate(client: Any, request: dict[str, Any], attempts: int, stop: Event) -> Any:
    """Send a request. After a passing fault, wait and try again unless `stop` is set."""
    tries = 0
    while True:
        try:
            return client.models.generate_content(**request)
        except Exception as error:
            delay = max(_requested_delay(error), min(2**tries, _LONGEST_BACKOFF))
            tries += 1
            if not _is_transient(error) or tries == attempts or stop.wait(delay):
                raise


def ask_all(
    ask: Callable[[str, Event], Answer], texts: list[str], workers: int, pause: float
) -> Answers:
    """Call `ask` on each text in several threads, and yield each answer as it arrives.

    If it raises, the event that it is given is set, and nothing more is asked. The answers under
    way are still yielded before the error, since they have been paid for.
    """
    # Each worker stops at a None. Without a GIL, threads cannot share a plain iterator.
    pending = deque([*texts, *[None] * workers])
    stop = Event()
    arrivals: SimpleQueue[Answer | None] = SimpleQueue()
    errors: list[BaseException] = []

    def work() -> None:
        try:
            for text in iter(pending.popleft, None):
                arrivals.put(ask(text, stop))
                if stop.wait(pause):
                    break
        except BaseException as error:
            errors.append(error)
            stop.set()
        finally:
            arrivals.put(None)

    running = min(workers, len(texts))
    try:
        # Python joins a ThreadPoolExecutor as it exits, so Ctrl-C would wait for a slow request.
        for _ in range(running):
            Thread(target=copy_context().run, args=(work,), daemon=True).start()
        while running:
            if (answer := arrivals.get()) is None:
                running -= 1
            elif not (errors and isinstance(answer.outcome, Exception)):
                yield [answer]
    finally:
        stop.set()
    if errors:
        raise errors[0]


def describe_error(error: Exception, client: Any) -> str:
    """Describe an error in one line, without the key, which a server or a proxy may echo."""
    key = getattr(getattr(client, "_api_client", None), "api_key", None)
    return summarize(error, key if isinstance(key, str) else None)


def raise_if_fatal(error: Exception, client: Any, model: str) -> None:
    """Raise if the error would fail every text. It is not chained, as it may hold the key."""
    if found := _fatal(error, model):
        kind, message = found
        raise kind(f"{message} ({describe_error(error, client)})") from None


def _fatal(error: Exception, model: str) -> tuple[type[Exception], str] | None:
    code, text = _status(error), str(error)
    resume = f"with a file in {option('cache')}, a new run pays only for the texts that are left"
    # A wrong or expired key is reported as a 400.
    if code in (401, 403) or (code == 400 and re.search("API[_ ](KEY|key)", text)):
        remedy = f"check GEMINI_API_KEY or {option('api_key')}"
        return PermissionError, f"Gemini refused the API key; {remedy}"
    if code == 402:
        return PermissionError, f"the Gemini account has no credit left, so add some; {resume}"
    if limit := _spent_quota(error):
        return PermissionError, f"Gemini's quota is spent ({limit}), so wait or raise it; {resume}"
    if getattr(error, "status", None) == "FAILED_PRECONDITION":
        return PermissionError, "Gemini does not serve this account; check its region and billing"
    if code in (404, 410):
        return ValueError, (
            f"Gemini does not serve {model!r}; name a current one in {option('model')}, or set "
            "GOOGLE_GENAI_API_VERSION=v1beta if only that version of the API has it"
        )
    if code == 400 and "deadline" in text.lower():
        return ValueError, f"Gemini allows no timeout under 10 seconds; raise {option('timeout')}"
    if code == 400 and _SETTINGS.search(text):
        return ValueError, (
            f"Gemini refuses these settings for {model!r}; "
            f"change {option('generation_config')} or {option('max_output_tokens')}"
        )
    return None


def _is_transient(error: Exception) -> bool:
    code = _status(error)
    passing = code is None or code in (408, 429) or code >= 500
    return passing and not _spent_quota(error) and _requested_delay(error) <= _LONGEST_DELAY


def _status(error: Exception) -> int | None:
    """The HTTP status, or None after a timeout, a dropped connection or a reply without JSON."""
    code = getattr(error, "code", None)
    return code if isinstance(code, int) else None


def _spent_quota(error: Exception) -> str | None:
    """Name the quota, if no retry will get past it. A daily one may ask for only a short wait."""
    if _status(error) != 429:
        return None
    with suppress(*_MALFORMED):
        for violations in _details(error, "violations"):
            for each in violations:
                if "PerDay" in each.get("quotaId", ""):
                    return f"{each['quotaId']}: {each.get('quotaValue', 'limit not given')}"
    delay = _requested_delay(error)
    return f"for {delay:,.0f} more seconds" if delay > _LONGEST_DELAY else None


def _details(error: Any, key: str) -> list[Any]:
    return [each[key] for each in error.details["error"]["details"] if key in each]


def _requested_delay(error: Any) -> float:
    """The seconds that the server asks to be left alone, in the body or in a header."""
    delays = [0.0]
    with suppress(*_MALFORMED):
        delays += [float(delay[:-1]) for delay in _details(error, "retryDelay")]
    with suppress(*_MALFORMED):
        header = error.response.headers["retry-after"]
        if header[0].isdigit():
            delays.append(float(header))
        else:
            delays.append(parsedate_to_datetime(header).timestamp() - time.time())
    return max(delays)
