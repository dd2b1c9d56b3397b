"""The keywords of `read_corpus`, checked once."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias, TypedDict

from tibwer.model.errors import InputError, check_choice, option
from tibwer.text.markup import Markup

FilePath: TypeAlias = str | os.PathLike[str]
Source: TypeAlias = Any
"""A path, or a table of pandas, polars, Arrow or datasets. Core imports none of those."""
Missing = Literal["error", "empty", "skip"]
Split = Literal["text", "time", "reference"]
Wylie = Literal["predictions", "references", "both", "none"]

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
    labels: Source | None
    regions: str | Iterable[str] | None
    markup: Markup | None
    split: Split | None
    locate: bool
    compare: Source | Iterable[Source] | None
    name: Mapping[str, str] | None
    consensus: bool | str
    corrections: FilePath | None
    trust_order: bool


@dataclass(eq=False, repr=False)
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
    labels: Source | None = None
    regions: tuple[str, ...] = ()
    markup: Any = "auto"
    split: Split | None = None
    locate: bool = False
    compare: Source | None = None
    name: Mapping[str, str] | None = None
    consensus: bool | str = False
    corrections: FilePath | None = None
    trust_order: bool = False

    def __post_init__(self) -> None:
        for name in _REPEATING:
            setattr(self, name, several(getattr(self, name)))
        names = (name for each in several(self.regions) for name in each.casefold().split(","))
        self.regions = tuple(sorted(set(map(str.strip, names))))
        if self.markup not in ("auto", None):
            check_choice("markup", self.markup, Markup)
        check_choice("missing", self.missing, Missing)
        if self.split is not None:
            check_choice("split", self.split, Split)
            if self.whole or (self.locate and self.split != "reference"):
                other = "whole" if self.whole else "locate"
                both = f"{option('split', self.split)} and {option(other, True)}"
                raise InputError(f"{both} are two ways to pair the texts; choose one")
        if self.wylie is not None:
            check_choice("wylie", self.wylie, Wylie)
        for other in ("corrections", "ref_column") if self.consensus else ():
            if getattr(self, other):
                both = f"{option('consensus', True)} has no references for {option(other)}"
                raise InputError(f"{both} to apply to; omit one of the two")

    @property
    def signature(self) -> tuple[str, ...]:
        """A field for each option in use that changes the number."""
        fields = {
            "whole": self.whole and not self.locate and "yes",
            "split": self.split,
            "locate": self.locate and "yes",
            "wylie": self.wylie != "none" and self.wylie,
            "regions": ",".join(self.regions),
            "references": self.consensus
            and f"consensus({'ser' if self.consensus is True else self.consensus})",
            "rate": self.consensus and "disagreement",
            "missing": self.missing != "error" and self.missing,
        }
        return tuple(f"{key}:{value}" for key, value in fields.items() if value)


def several(value: Any) -> tuple[Any, ...]:
    """Return the values of an option that takes one or more."""
    is_one = isinstance(value, str | os.PathLike) or is_table(value)
    return (value,) if is_one else () if value is None else tuple(value)


def is_table(value: object) -> bool:
    return hasattr(value, "column_names") or hasattr(value, "columns")
