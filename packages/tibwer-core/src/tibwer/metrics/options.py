"""The options of a `Scorer`."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any, Literal, TypedDict

from tibwer.alignment.backends import Backend
from tibwer.model.errors import check_choice, check_whole
from tibwer.model.settings import EmptyReferences, Settings, TieBreak
from tibwer.text.normalizer import Normalization

Detail = Literal["full", "rates"]


class ScoringOptions(TypedDict, total=False):
    """The keyword options that every metric takes. `Scorer` explains them."""

    tie_break: TieBreak
    empty_references: EmptyReferences
    cap: float | None
    workers: int | None


@dataclass(frozen=True, kw_only=True)
class Options:
    normalize: Normalization = False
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

    def settings(self, unit: str, metric: str, normalization: str = "none") -> Settings:
        """Those of the options that can change a number."""
        return Settings(
            unit,
            metric,
            normalization,
            self.empty_references,
            self.cap,
            self.tie_break,
            rates_empty=normalization.startswith("bdrc"),
        )


OPTIONS = tuple(field.name for field in fields(Options))


def split_options(given: Mapping[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """The options of a scorer, and the other keywords."""
    own = {key: value for key, value in given.items() if key in OPTIONS}
    return own, {key: value for key, value in given.items() if key not in own}
