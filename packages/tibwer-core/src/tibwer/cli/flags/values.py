"""What the groups of flags share."""

import argparse
from collections.abc import Callable, Collection
from typing import Any, TypeAlias

Add: TypeAlias = Callable[..., object]


class Once(argparse.Action):
    """For a flag that users expect to repeat, whose first value would otherwise be lost."""

    def __call__(self, parser: Any, namespace: Any, value: Any, flag: str | None = None) -> None:
        if getattr(namespace, self.dest) not in (None, value):
            parser.error(f"{flag} cannot repeat: {self.const}")
        setattr(namespace, self.dest, value)


def at_least(minimum: int) -> Callable[[str], int]:
    def parse(text: str) -> int:
        if not text.isdecimal() or int(text) < minimum:
            raise argparse.ArgumentTypeError(f"{text!r} is not a whole number of {minimum} or more")
        return int(text)

    return parse


def names(text: str) -> list[str]:
    return [name.strip().lower() for name in text.split(",")]


def names_among(known: Collection[str], kind: str) -> Callable[[str], list[str]]:
    def parse(text: str) -> list[str]:
        for name in names(text):
            if name not in known:
                listed = ", ".join(known)
                raise argparse.ArgumentTypeError(f"unknown {kind} {name!r} (choose from {listed})")
        return names(text)

    return parse


def pick(args: argparse.Namespace, *names: str) -> dict[str, Any]:
    """The flags that have the names of their keywords."""
    return {name: getattr(args, name) for name in names}
