"""Everything that can change a number."""

from dataclasses import dataclass
from functools import cached_property
from numbers import Real
from typing import Literal

from tibwer.alignment.backends import TieBreak
from tibwer.model.errors import check_choice
from tibwer.version import __version__

EmptyReferences = Literal["skip", "count", "error"]

_TITLES = {
    "stack": "stack ER",
    "whitespace": "whitespace WER",
    "wer-strict": "strict WER",
    "bert": "BERT WER",
    "gemini": "Gemini WER",
}


@dataclass(frozen=True)
class Settings:
    """How a result was scored. `unit` names its keys; the rest make its signature."""

    unit: str
    metric: str
    normalization: str = "none"
    empty_references: EmptyReferences = "skip"
    cap: float | None = None
    tie_break: TieBreak = "insertion"
    version: str = __version__

    def __post_init__(self) -> None:
        if not isinstance(self.unit, str) or not self.unit:
            raise TypeError(f"unit must be a name such as 'wer', not {self.unit!r}")
        check_choice("empty_references", self.empty_references, EmptyReferences)
        check_choice("tie_break", self.tie_break, TieBreak)
        cap: object = self.cap
        if cap is not None:
            if isinstance(cap, bool) or not isinstance(cap, Real) or not 0 < float(cap) < 1e300:
                raise ValueError(f"cap must be a positive rate such as 1.0, or None, not {cap!r}")
            object.__setattr__(self, "cap", float(cap))

    @cached_property
    def signature(self) -> str:
        line = (
            f"metric:{self.metric}|norm:{self.normalization}|empty:{self.empty_references}"
            f"|cap:{'none' if self.cap is None else self.cap}|tie:{self.tie_break}"
            f"|tibwer:{self.version}"
        )
        return " ".join(line.splitlines())

    @property
    def title(self) -> str:
        """The name of the rate, for a heading."""
        return _TITLES.get(self.metric.partition("(")[0], self.unit.upper())

    @property
    def shortest_counted(self) -> int:
        """The fewest reference units with which a sentence enters the micro rate and totals."""
        return 0 if self.empty_references == "count" else 1
