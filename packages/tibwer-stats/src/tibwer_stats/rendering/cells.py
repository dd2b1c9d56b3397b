"""How a value reads, in a table and in the report alike."""

from typing import Any, TypeAlias

Record: TypeAlias = dict[str, Any]


def label_text(label: object) -> str:
    return str(label) or "(blank)"


def p_text(p: float | None) -> str:
    """A permutation p is never 0, so it must not be rounded to that."""
    return "" if p is None else f"{p:.4f}".replace("0.0000", "<0.0001")


def verdict(row: Record) -> str:
    return str(row["verdict"] or "")
