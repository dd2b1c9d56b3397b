"""What the library tells its caller: errors, warnings and progress, and the options they name."""

import importlib
import inspect
import reprlib
import warnings
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextvars import ContextVar
from numbers import Integral
from typing import Any, TypeVar

T = TypeVar("T")

_PACKAGES = ("tibwer", "tibwer_segment", "tibwer_stats", "tibwer_hf")


def spell_as_keyword(name: str, value: object) -> str:
    if (name, value) == ("markup", "none"):
        return "markup=None"
    spelled = f'"{value}"' if isinstance(value, str) else "" if value is None else repr(value)
    return f"{name}={spelled}"


SPELLING: ContextVar[Callable[[str, object], str]] = ContextVar(
    "spelling", default=spell_as_keyword
)
"""How the caller writes an option. The command sets it, so that messages name its flags."""


class _Option(str):
    name: str


def option(name: str, value: object = None) -> str:
    """Spell an option as the caller would write it: a keyword in Python, a flag in the command.

    >>> option("missing", "skip"), option("ref_column")
    ('missing="skip"', 'ref_column=')
    """
    spelled = _Option(SPELLING.get()(name, value))
    spelled.name = name
    return spelled


class InputError(ValueError):
    """Input that cannot be scored as it was given. The message is its parts, joined.

    >>> error = InputError("a prediction is missing; pass ", option("missing", "skip"))
    >>> str(error), error.option
    ('a prediction is missing; pass missing="skip"', 'missing')
    """

    option: str | None
    """The keyword that would cure it, if one would."""

    def __init__(self, *parts: str) -> None:
        super().__init__("".join(parts))
        self.option = next((part.name for part in parts if isinstance(part, _Option)), None)


class ScoringWarning(UserWarning):
    """A result was produced, but may not mean what it seems to."""


def warn(message: str) -> None:
    """Issue a `ScoringWarning` that points at the caller's own line, outside tibwer."""
    frame, level = inspect.currentframe(), 1
    while frame and frame.f_globals.get("__name__", "").partition(".")[0] in _PACKAGES:
        frame, level = frame.f_back, level + 1
    warnings.warn(message, ScoringWarning, stacklevel=level)


def check_choice(name: str, value: object, choices: Any) -> None:
    """Raise unless `value` is one of the `Literal` type `choices`."""
    if value not in choices.__args__:
        listed = ", ".join(map(repr, choices.__args__))
        raise ValueError(f"{name} must be one of {listed}, not {value!r}")


def check_whole(name: str, value: object, least: int) -> None:
    """Raise unless `value` is an integer of at least `least`."""
    if isinstance(value, bool) or not isinstance(value, int | Integral) or int(value) < least:
        raise ValueError(
            f"{name} must be a whole number, at least {least}, not {reprlib.repr(value)}"
        )


def nearest(name: object, known: Collection[str]) -> str:
    """Suggest what an unknown name should have been.

    >>> nearest("tie_brake", ["cap", "tie_break"])
    "did you mean 'tie_break'?"
    """
    from difflib import get_close_matches

    close = get_close_matches(str(name), known, 1)
    return f"did you mean {close[0]!r}?" if close else f"choose from {', '.join(known)}"


def check_options(given: Iterable[str], known: Collection[str], of: str) -> None:
    """Raise for a keyword that `of` does not take."""
    for name in given:
        if name not in known:
            raise TypeError(f"unknown option {name!r} for {of}; {nearest(name, known)}")


def require(module: str, needed_for: str, package: str) -> Any:
    """Import an optional module, or say how to install `package`, such as "tibwer-segment[bert]".

    A module that is installed but broken raises its own error.
    """
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        if not f"{module}.".startswith(f"{error.name}."):
            raise
    name = package if module in _PACKAGES else module
    core = "" if package.startswith("tibwer-core") else "./packages/tibwer-core "
    folder = f'"./packages/{package}"' if "[" in package else f"./packages/{package}"
    raise ImportError(
        f"{needed_for} needs {name}; in a checkout of tibwer, run: pip install {core}{folder}"
    )


def place(name: str, origin: int | str) -> str:
    """Say where a text was read. `origin` is a line of the file `name`, or is the whole place."""
    return origin if isinstance(origin, str) else f"{name}, line {origin}"


PROGRESS: ContextVar[Callable[[str], None] | None] = ContextVar("progress", default=None)
"""Where long work says how far it has come. The command sets it."""


def progress(items: Sequence[T], task: str, unit: str) -> Iterator[T]:
    """Go through the items, and report before each how many are done."""
    report = PROGRESS.get()
    for done, item in enumerate(items):
        if report:
            report(f"{task}: {done:,} of {len(items):,} {unit}")
        yield item
