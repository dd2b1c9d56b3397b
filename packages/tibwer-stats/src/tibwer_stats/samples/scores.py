"""One system's per-sentence scores, from a result, a dict of tibetan-wer's, or an array."""

from collections.abc import Mapping
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

import tibwer
from tibwer_stats.samples.numbers import Floats, as_numbers

Statistic = Literal["macro", "micro"]
Scored: TypeAlias = Mapping[str, Any] | ArrayLike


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


def read_scores(source: Scored, name: str, statistic: Statistic) -> Scores:
    tibwer.check_choice("statistic", statistic, Statistic)
    rates = read_rates(source, name)
    counts = _read_counts(source, name)
    if statistic == "macro":
        values, weights = rates, np.ones(len(rates))
    elif counts is None:
        raise ValueError(
            f"statistic='micro' needs edit counts, and {name} has only rates; "
            "pass the whole result instead of its 'per_utterance'"
        )
    else:
        values, weights = counts
    return Scores(name, source, values, weights, counts[1] if counts else None, _unit(source))


def read_rates(source: Scored, name: str) -> Floats:
    if not isinstance(source, Mapping):
        return as_numbers(source, name)
    if "per_utterance" not in source:
        raise TypeError(f"{name} has no 'per_utterance'; pass a metric's result or a list of rates")
    return as_numbers(source["per_utterance"], f"{name}['per_utterance']")


def _read_counts(source: Scored, name: str) -> tuple[Floats, Floats] | None:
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
    # A result that was copied into a plain dict has only its signature to tell its policy.
    counts_empty = "|empty:count|" in source.get("signature", "")
    return np.where(lengths >= (0 if counts_empty else 1), edits, np.nan), lengths


def _unit(source: Scored) -> str | None:
    keys = map(str, source) if isinstance(source, Mapping) else ()
    return next((key.removeprefix("micro_") for key in keys if key.startswith("micro_")), None)
