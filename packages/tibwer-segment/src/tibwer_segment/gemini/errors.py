"""What Gemini's errors mean: wait and ask again, give up on one text, or stop."""

import re
import time
from contextlib import suppress
from email.utils import parsedate_to_datetime
from typing import Any

from tibwer.extend import option
from tibwer_segment.failures import summarize

_LONGEST_DELAY = 600  # seconds; a server that asks for more has run out of a daily quota
_MALFORMED = AttributeError, LookupError, TypeError, ValueError
_SETTINGS = re.compile("temperature|thinking|generation_?config|output_?tokens", re.IGNORECASE)


def summary(error: Exception, client: Any) -> str:
    """One line about an error, without the key, which a server or a proxy may echo."""
    key = getattr(getattr(client, "_api_client", None), "api_key", None)
    return summarize(error, key if isinstance(key, str) else None)


def raise_if_fatal(error: Exception, client: Any, model: str) -> None:
    """Raise for what would fail every text. The error is not chained, as it may hold the key."""
    if found := _fatal(error, model):
        kind, message = found
        raise kind(f"{message} ({summary(error, client)})") from None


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


def is_transient(error: Exception) -> bool:
    code = _status(error)
    passing = code is None or code in (408, 429) or code >= 500
    return passing and not _spent_quota(error) and requested_delay(error) <= _LONGEST_DELAY


def _status(error: Exception) -> int | None:
    """None where no answer came: a timeout, a dropped connection, or a page that is not JSON."""
    code = getattr(error, "code", None)
    return code if isinstance(code, int) else None


def _spent_quota(error: Exception) -> str | None:
    """The limit that no retry will get past. A daily one may still ask for a short delay."""
    if _status(error) != 429:
        return None
    with suppress(*_MALFORMED):
        for violations in _details(error, "violations"):
            for each in violations:
                if "PerDay" in each.get("quotaId", ""):
                    return f"{each['quotaId']}: {each.get('quotaValue', 'limit not given')}"
    delay = requested_delay(error)
    return f"for {delay:,.0f} more seconds" if delay > _LONGEST_DELAY else None


def _details(error: Any, key: str) -> list[Any]:
    return [each[key] for each in error.details["error"]["details"] if key in each]


def requested_delay(error: Any) -> float:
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
