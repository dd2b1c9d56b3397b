"""How a value reads, in a table and in the report alike."""

import statistics
from collections.abc import Iterable
from typing import Any, TypeAlias

Record: TypeAlias = dict[str, Any]


def label_text(label: object) -> str:
    return str(label) or "(blank)"


def p_text(p: float | None) -> str:
    """A permutation p is never 0, so it must not be rounded to that."""
    return "" if p is None else f"{p:.4f}".replace("0.0000", "<0.0001")


def percent_text(row: Record) -> str:
    """A rate and its interval."""
    ends = [row["ci_low"], row["ci_high"]]
    interval = "" if None in ends else " [{:.1f}, {:.1f}]".format(*(100 * x for x in ends))
    return f"{100 * row['rate']:.1f}{interval}"


def axis_ceiling(records: Iterable[Record]) -> float:
    """Where an axis of rates stops, so that a collapsed system does not flatten the others."""
    rates = [row["rate"] for row in records if row["rate"] is not None]
    return max(1.0, 2 * float(statistics.median_low(rates or [0])))


def verdict(row: Record) -> str:
    return str(row["verdict"] or "")
