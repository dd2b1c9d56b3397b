"""The google-genai client, its key, and what each model takes."""

import os
import re
from typing import Any

from tibwer.extend import option, require
from tibwer_segment.failures import summarize
from tibwer_segment.loading import loaded_once

_BETA = re.compile("-(latest|preview|exp)")
_TAKES_TEMPERATURE = re.compile(r"gemini-([12][.-]|3-|3\.[0-4]-|3\.5-flash(?!-lite))")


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
    """One for each process, since a forked child must not share its parent's connections."""
    # Unless told otherwise, the client lets the environment send it to Vertex AI.
    return _library().Client(vertexai=False, api_key=key, http_options={"base_url": url})


def is_genuine(client: Any) -> bool:
    return type(client).__module__.startswith("google.genai")


def http_options(client: Any, model: str, timeout: float) -> dict[str, Any]:
    """For one request of a genuine client, whose own retries would multiply ours."""
    options = {"timeout": max(1, round(1000 * timeout)), "retry_options": {"attempts": 1}}
    undecided = getattr(client._api_client, "is_default_api_version", True) and not client.vertexai
    return options | {"api_version": "v1beta"} if undecided and _BETA.search(model) else options


def default_config(model: str) -> dict[str, Any]:
    """From 3.5 Flash-Lite on, Gemini ignores a temperature, and later models are to refuse one."""
    return (
        {} if "gemini-" in model and not _TAKES_TEMPERATURE.search(model) else {"temperature": 0.0}
    )


def read_config(config: Any) -> dict[str, Any]:
    """A dict or a `GenerateContentConfig`, checked and spelled in one way."""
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
