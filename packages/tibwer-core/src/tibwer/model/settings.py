"""Everything that can change a number."""

from dataclasses import dataclass, field
from functools import cached_property
from numbers import Real
from typing import Literal

from tibwer.model.errors import check_choice
from tibwer.version import __version__

EmptyReferences = Literal["skip", "count", "error"]
TieBreak = Literal["insertion", "deletion", "similar"]

TITLES: dict[str, str] = {}
"""Filled from the metric records: a stored result knows its metric by name alone."""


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
    comparing: tuple[str, ...] = ()
    """A "key:value" for each further option in use that changes what counts as an error."""
    reading: tuple[str, ...] = ()
    """The same for the options with which the texts were read."""
    rates_empty: bool = field(default=False, compare=False)
    """Whether an empty reference scores 1 or 0, as the normalisation's own recipe has it."""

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
        fields = [
            f"metric:{self.metric}",
            f"norm:{self.normalization}",
            f"empty:{self.empty_references}",
            f"cap:{'none' if self.cap is None else self.cap}",
            f"tie:{self.tie_break}",
            *self.comparing,
            *self.reading,
            f"tibwer:{self.version}",
        ]
        return " ".join("|".join(fields).splitlines())

    @cached_property
    def rate_keys(self) -> tuple[str, str]:
        """The names of the micro and macro rates in a result."""
        return "micro_" + self.unit, "macro_" + self.unit

    @property
    def title(self) -> str:
        """The name of the rate, for a heading."""
        title = TITLES.get(metric_name(self.metric), self.unit.upper())
        if not self.is_consensus:
            return title
        units = {"CER": "character", "SER": "syllable", "WER": "word", "ER": ""}
        return " ".join([*filter(None, (units.get(w, w) for w in title.split())), "disagreement"])

    @property
    def is_consensus(self) -> bool:
        """Whether the systems' consensus stood in for references, so that no rate is of errors."""
        return any(field.startswith("references:consensus") for field in self.reading)

    @cached_property
    def shortest_counted(self) -> int:
        """The fewest reference units with which a sentence enters the micro rate and totals."""
        return 0 if self.empty_references == "count" or self.rates_empty else 1


def metric_name(description: str) -> str:
    """The name of the metric that a segmenter's description stands for.

    `wer-published` signs as "wer", which is the signature of the figures that it reproduces.
    """
    if description.startswith("wer(botok=") and not description.endswith(",foreign=text)"):
        return "wer-published"
    return description.partition("(")[0]


def default_statistic(settings: Settings) -> Literal["macro", "micro"]:
    """Return the rate that systems are judged by: micro, except under BDRC's own recipe."""
    return "macro" if settings.normalization.startswith("bdrc") else "micro"
