"""The google-genai client, its key, and what its errors mean."""

import os
import re
import time
from contextlib import suppress
from email.utils import parsedate_to_datetime
from typing import Any

from tibwer.extend import option, require
from tibwer_segment.failures import summarize
from tibwer_segment.loading import loaded_once


def _library() -> Any:
    return require("google.genai", "the metric gemini", "tibwer-segment[gemini]")


def connect(api_key: str | None) -> Any:
    key = api_key or os.environ.get("GEMINI_API_KEY") or os.environ.get("GOOGLE_API_KEY") or ""
    _library()
    if not key.strip():
        raise ValueError(f"Gemini needs an API key; set GEMINI_API_KEY or {option('api_key')}")
    if not re.fullmatch("[!-~]+", key.strip()):
        raise ValueError("the API key holds spaces or unusual characters; check how it was copied")
    return _client(key.strip(), os.environ.get("GOOGLE_GEMINI_BASE_URL"), os.getpid())


@loaded_once
def _client(key: str, url: str | None, process: int) -> Any:
    """One for each process, since a forked child must not share its parent's connections."""
    # Unless told otherwise, the client lets the environment send it to Vertex AI.
    return _library().Client(vertexai=False, api_key=key, http_options={"base_url": url})


def is_genuine(client: Any) -> bool:
    return type(client).__module__.startswith("google.genai")


def summary(error: Exception, client: Any) -> str:
    """One line about an error, without the key, which a server or a proxy may echo."""
    key = getattr(getattr(client, "_api_client", None), "api_key", None)
    return summarize(error, key if isinstance(key, str) else None)


def raise_if_fatal(error: Exception, client: Any, model: str) -> None:
    """Raise for what would fail every text. The error is not chained, as it may hold the key."""
    cause = summary(error, client)
    if _is_bad_key(error):
        raise PermissionError(
            f"Gemini refused the API key; check GEMINI_API_KEY or {option('api_key')} ({cause})"
        ) from None
    if getattr(error, "status", None) == "FAILED_PRECONDITION":
        raise PermissionError(
            f"Gemini does not serve this account; check its region and billing ({cause})"
        ) from None
    if status(error) in (404, 410):
        raise ValueError(
            f"Gemini does not serve {model!r}, which may be retired; name a current one "
            f"in {option('model')} ({cause})"
        ) from None


def status(error: Exception) -> int | None:
    """None where no answer came: a timeout, a dropped connection, or a page that is not JSON."""
    code = getattr(error, "code", None)
    return code if isinstance(code, int) else None


def is_transient(error: Exception) -> bool:
    code = status(error)
    return code is None or code in (408, 429) or code >= 500


def _is_bad_key(error: Exception) -> bool:
    # A wrong or expired key is reported as a 400.
    code = status(error)
    return code in (401, 403) or (code == 400 and bool(re.search("API[_ ](KEY|key)", str(error))))


def requested_delay(error: Exception) -> float:
    """The seconds that the server asks to be left alone, in the body or in a header."""
    delays = [0.0]
    malformed = AttributeError, LookupError, TypeError, ValueError
    source: Any = error
    with suppress(*malformed):
        details = source.details["error"]["details"]
        delays += [float(each["retryDelay"][:-1]) for each in details if "retryDelay" in each]
    with suppress(*malformed):
        header = source.response.headers["retry-after"]
        if header[0].isdigit():
            delays.append(float(header))
        else:
            delays.append(parsedate_to_datetime(header).timestamp() - time.time())
    return max(delays)
