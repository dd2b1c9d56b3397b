"""The keywords of `read_corpus`, checked once."""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias, TypedDict

from tibwer.model.errors import InputError, check_choice, option
from tibwer.text.markup import Markup

FilePath: TypeAlias = str | os.PathLike[str]
Missing = Literal["error", "empty", "skip"]
Split = Literal["text", "time"]
Wylie = Literal["predictions", "references", "both"]

_REPEATING = ("ref_column", "hyp_column", "id_column", "label_column")


class ReadKeywords(TypedDict, total=False):
    """The keywords that say how to read files. `read_corpus` explains them."""

    ref_column: str | Iterable[str] | None
    hyp_column: str | Iterable[str] | None
    id_column: str | Iterable[str] | None
    label_column: str | Iterable[str] | None
    input_format: str | None
    encoding: str
    missing: Missing
    whole: bool
    wylie: Wylie | None
    wylie_ignore: str | None
    ref_encoding: str | None
    labels: FilePath | None
    regions: str | Iterable[str] | None
    markup: Markup | None
    split: Split | None
    locate: bool


@dataclass(frozen=True)
class ReadOptions:
    """Those keywords, checked. The ones that may repeat are tuples here."""

    ref_column: tuple[str, ...] = ()
    hyp_column: tuple[str, ...] = ()
    id_column: tuple[str, ...] = ()
    label_column: tuple[str, ...] = ()
    input_format: str | None = None
    encoding: str = "utf-8"
    missing: Missing = "error"
    whole: bool = False
    wylie: Wylie | None = None
    wylie_ignore: str | None = None
    ref_encoding: str | None = None
    labels: FilePath | None = None
    regions: tuple[str, ...] = ()
    markup: str | None = None
    split: Split | None = None
    locate: bool = False

    def __post_init__(self) -> None:
        for name in _REPEATING:
            object.__setattr__(self, name, several(getattr(self, name)))
        names = (name for each in several(self.regions) for name in each.casefold().split(","))
        object.__setattr__(self, "regions", tuple(sorted(set(map(str.strip, names)))))
        check_choice("missing", self.missing, Missing)
        if self.split is not None:
            check_choice("split", self.split, Split)
            if other := "locate" if self.locate else self.whole and "whole":
                both = f"{option('split', self.split)} and {option(other, True)}"
                raise InputError(f"{both} are two ways to pair the texts; choose one")
        if self.wylie is not None:
            check_choice("wylie", self.wylie, Wylie)

    @property
    def signature(self) -> tuple[str, ...]:
        """A field for each option in use that changes the number."""
        fields = {
            "whole": self.whole and not self.locate and "yes",
            "split": self.split,
            "locate": self.locate and "yes",
            "wylie": self.wylie,
            "regions": ",".join(self.regions),
            "missing": self.missing != "error" and self.missing,
        }
        return tuple(f"{key}:{value}" for key, value in fields.items() if value)


def several(value: Any) -> tuple[Any, ...]:
    return (value,) if isinstance(value, str | os.PathLike) else tuple(value or ())
