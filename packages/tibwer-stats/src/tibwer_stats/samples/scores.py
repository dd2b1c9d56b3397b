"""One system's per-sentence scores, from a result, a dict of tibetan-wer's, or an array."""

import re
from collections.abc import Mapping
from typing import Any, Literal, NamedTuple, TypeAlias, cast

import numpy as np
from numpy.typing import ArrayLike

import tibwer
from tibwer.extend import check_choice, option
from tibwer_stats.samples.numbers import Floats, as_numbers

Statistic = Literal["macro", "micro"]
Scored: TypeAlias = Mapping[str, Any] | ArrayLike

_SIGNATURE = re.compile(r"metric:(.*)\|norm:(.*)\|empty:(skip|count|error)\|cap:([^|]+)(\|.*)")
_COMPARING = re.compile(r"\|((?:markup|equivalents|references|costs):[^|]*)")


class Scores(NamedTuple):
    """Either rate is `values.sum() / weights.sum()` over the sentences whose value is not nan."""

    name: str
    """How the user would write the argument."""
    source: Scored
    values: Floats
    weights: Floats
    lengths: Floats | None
    """The units in each reference, if the source says. nan for a pair that was never aligned."""
    unit: str | None
    settings: tibwer.Settings | None

    @property
    def has_branches(self) -> bool:
        """Whether alternatives let the length of a reference depend on the prediction."""
        fields = self.settings.comparing if self.settings else ()
        return any(field.startswith(("markup:", "equivalents:", "references:")) for field in fields)

    @property
    def title(self) -> str:
        if self.settings:
            return self.settings.title
        return tibwer.Settings(self.unit, self.unit).title if self.unit else "rate"


def how_much_known(scores: Scores) -> tuple[bool, ...]:
    """Orders a list of rates before tibetan-wer's dict, a copy of a result, and a result."""
    return isinstance(scores.source, tibwer.Result), bool(scores.settings), bool(scores.unit)


def read_scores(source: Scored, name: str, statistic: Statistic) -> Scores:
    check_choice("statistic", statistic, Statistic)
    rates = read_rates(source, name)
    settings = _read_settings(source)
    counts = _read_counts(source, name, settings)
    if statistic == "macro":
        values, weights = rates, np.ones(len(rates))
    elif counts is None:
        raise ValueError(
            f"{option('statistic', 'micro')} needs edit counts, and {name} has only rates; "
            "pass the whole result instead of its 'per_utterance'"
        )
    else:
        values, weights = counts
    lengths = counts[1] if counts else None
    return Scores(name, source, values, weights, lengths, _unit(source), settings)


def read_rates(source: Scored, name: str) -> Floats:
    if not isinstance(source, Mapping):
        return as_numbers(source, name)
    if "per_utterance" not in source:
        raise TypeError(f"{name} has no 'per_utterance'; pass a metric's result or a list of rates")
    return as_numbers(source["per_utterance"], f"{name}['per_utterance']")


def _read_settings(source: Scored) -> tibwer.Settings | None:
    """A result that was copied into a plain dict has only its signature to tell them."""
    if isinstance(source, tibwer.Result):
        return source.settings
    signature = source.get("signature") if isinstance(source, Mapping) else None
    if not (found := _SIGNATURE.fullmatch(str(signature))):
        return None
    metric, normalization, empty_references, cap, rest = found.groups()
    policy = cast(tibwer.EmptyReferences, empty_references)
    limit = None if cap == "none" else float(cap)
    unit, comparing = _unit(source) or metric, tuple(_COMPARING.findall(rest))
    return tibwer.Settings(unit, metric, normalization, policy, limit, comparing=comparing)


def _read_counts(
    source: Scored, name: str, settings: tibwer.Settings | None
) -> tuple[Floats, Floats] | None:
    """Each sentence's edits, or nan if it stays out of the micro rate, and its reference length."""
    if isinstance(source, tibwer.Result):
        lengths = source.counts.reference_length.astype(float)
        # The arrays say 0 both for an empty reference and for a pair that was never aligned.
        empty = np.flatnonzero(lengths == 0).tolist()
        lengths[[row for row in empty if source["per_sentence"][row]["edits"] is None]] = np.nan
        return np.where(source.counted, source.counts.edits, np.nan), lengths
    if not isinstance(source, Mapping) or "per_sentence" not in source:
        return None
    rows = [row or {} for row in source["per_sentence"]]
    if len(rows) != len(source["per_utterance"]):
        raise ValueError(
            f"{name} has {len(rows)} rows in 'per_sentence' and {len(source['per_utterance'])} in "
            "'per_utterance'; pass the result as the metric returned it"
        )
    edits, lengths = (
        as_numbers([row.get(key) for row in rows], f"{key!r} of {name}['per_sentence']")
        for key in ("edits", "reference_length")
    )
    shortest = settings.shortest_counted if settings else 1
    return np.where(lengths >= shortest, edits, np.nan), lengths


def _unit(source: Scored) -> str | None:
    keys = map(str, source) if isinstance(source, Mapping) else ()
    return next((key.removeprefix("micro_") for key in keys if key.startswith("micro_")), None)
