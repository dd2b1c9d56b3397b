"""Checking arguments that are already split into tokens."""

from collections.abc import Sequence, Sized
from itertools import islice
from typing import Any

from tibwer.model.inputs.rows import MAX_LENGTH, check_length, check_ordered

_PLAIN = frozenset({str, int})


def as_tokens(value: Any, name: str) -> Sequence[Any]:
    """A snapshot of one sequence of tokens that hash by value. A string is its code points."""
    if isinstance(value, Sized) and getattr(value, "ndim", None) != 0:
        check_length(len(value), name, "tokens")
    if isinstance(value, str):
        return value
    if type(value) is not list:
        check_ordered(value, name)
        value = _unwrap(value)
    tokens = tuple(islice(value, MAX_LENGTH + 1))
    check_length(len(tokens), name, "or more tokens")
    if _PLAIN.issuperset(map(type, tokens)):
        return tokens
    return tuple(_as_token(token, f"{name}[{index}]") for index, token in enumerate(tokens))


def as_segments(value: Any, name: str) -> Sequence[Any]:
    """As `as_tokens`, where a bare string can only be text that was never segmented."""
    if isinstance(value, str | bytes):
        raise TypeError(
            f"{name} is {type(value).__name__}, not a list of tokens; segment it first, "
            "or score text with tibwer.score"
        )
    return as_tokens(value, name)


def _unwrap(value: Any) -> Any:
    # The elements of a tensor hash by identity, so equal ones would never match.
    return value.tolist() if hasattr(value, "tolist") else value


def _as_token(token: Any, name: str) -> Any:
    token = _unwrap(token)
    try:
        hash(token)
    except TypeError:
        raise TypeError(
            f"{name} is a {type(token).__name__}, which cannot be a token; "
            "pass one flat sequence of strings or ids for each sentence"
        ) from None
    if token is None or token != token:
        raise TypeError(f"{name} is {token!r}, which cannot be a token; remove it")
    return token
