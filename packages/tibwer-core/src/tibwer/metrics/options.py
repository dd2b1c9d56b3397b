"""The options of a `Scorer`."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, fields
from typing import Any, Literal, TypedDict, cast

from tibwer.alignment.backends import Backend
from tibwer.alignment.general.steps import Costs
from tibwer.model.errors import check_choice, check_options, check_whole
from tibwer.model.kept import kept
from tibwer.model.settings import EmptyReferences, Settings, TieBreak
from tibwer.text.markup import Markup
from tibwer.text.markup.equivalents import Classes, Equivalents, as_classes, digest
from tibwer.text.normalizer import KEYS, Normalization

Detail = Literal["full", "rates"]


class ScoringOptions(TypedDict, total=False):
    """The keyword options that every metric takes. `Scorer` explains them."""

    markup: Markup | None
    equivalents: Equivalents | None
    costs: Costs
    tie_break: TieBreak
    empty_references: EmptyReferences
    cap: float | None
    workers: int | None


@dataclass(frozen=True, kw_only=True)
class Options:
    """They keep nothing that the caller could change later. `vars` gives them as keywords."""

    normalize: Normalization = False
    markup: Markup | None = None
    equivalents: Equivalents | None = None
    costs: Costs = "unit"
    backend: Backend = "auto"
    detail: Detail = "full"
    tie_break: TieBreak = "insertion"
    empty_references: EmptyReferences = "skip"
    cap: float | None = None
    workers: int | None = None

    def __post_init__(self) -> None:
        check_choice("backend", self.backend, Backend)
        check_choice("detail", self.detail, Detail)
        if self.workers is not None:
            check_whole("workers", self.workers, 1)
        check_choice("costs", self.costs, Costs)
        if self.markup is not None:
            check_choice("markup", self.markup, Markup)
        if self.equivalents is not None:
            object.__setattr__(self, "equivalents", as_classes(self.equivalents))
        if isinstance(self.normalize, Mapping):
            object.__setattr__(self, "normalize", dict(self.normalize))

    @property
    def classes(self) -> Classes:
        """`equivalents`, read and checked."""
        return cast(Classes, self.equivalents or ())

    @property
    def weighs(self) -> bool:
        """Whether some edits cost more than others, which only the general aligner allows."""
        return self.costs != "unit" or self.tie_break == "similar"

    def settings(self, unit: str, metric: str, normalization: str = "none") -> Settings:
        """Those of the options that can change a number."""
        comparing = {
            "markup": self.markup,
            "equivalents": self.classes and digest(self.classes),
            "costs": self.costs != "unit" and self.costs,
        }
        used = (f"{key}:{value}" for key, value in comparing.items() if value)
        chosen = self.empty_references, self.cap, self.tie_break
        return _settings(unit, metric, normalization, *chosen, *used)


@kept
def _settings(
    unit: str,
    metric: str,
    normalization: str,
    empty: EmptyReferences,
    cap: float | None,
    tie_break: TieBreak,
    *comparing: str,
) -> Settings:
    bdrc = normalization.startswith("bdrc")
    return Settings(
        unit, metric, normalization, empty, cap, tie_break, comparing=comparing, rates_empty=bdrc
    )


OPTIONS = tuple(field.name for field in fields(Options))


def check_keywords(given: Mapping[str, Any], known: Collection[str], of: str) -> None:
    """A step of normalisation is a flag of the command, and so is easily taken for a keyword."""
    for name, value in given.items():
        if name in KEYS and name not in known:
            steps = {name: value}
            raise TypeError(f"unknown option {name!r} for {of}; pass normalize={steps!r}")
    check_options(given, dict.fromkeys(known), of)


def split_options(given: Mapping[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """The options of a scorer, and the other keywords."""
    own = {key: value for key, value in given.items() if key in OPTIONS}
    return own, {key: value for key, value in given.items() if key not in own}
