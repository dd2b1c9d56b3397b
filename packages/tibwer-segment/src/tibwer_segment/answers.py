"""The outcome of segmenting one text, on its way to the cache and the caller."""

from collections.abc import Callable, Generator
from typing import NamedTuple, TypeAlias


class Answer(NamedTuple):
    """What a segmenter made of one text."""

    text: str
    outcome: list[str] | Exception
    model_version: str | None = None


Answers: TypeAlias = Generator[list[Answer], None, None]


def attempt(segment: Callable[[str], list[str]], text: str, version: str | None = None) -> Answer:
    try:
        return Answer(text, segment(text), version)
    except Exception as error:
        return Answer(text, error)
