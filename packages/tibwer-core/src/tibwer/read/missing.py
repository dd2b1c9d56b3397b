"""What becomes of a reference that has no prediction."""

from collections.abc import Sequence
from typing import Any, Literal

from tibwer.read.sheet import Sheet

Missing = Literal["error", "empty", "skip"]


def handle_missing(
    systems: dict[str, list[Any]],
    ids: Sequence[str] | Sequence[int],
    source: Sheet,
    missing: Missing,
    caveats: list[str],
) -> list[int] | None:
    """Apply the policy, and return the rows to keep if that is not all of them."""
    dropped: set[int] = set()
    for name, cells in systems.items():
        if not (gaps := [row for row, cell in enumerate(cells) if cell is None]):
            continue
        first = ids[gaps[0]]
        which = source.place(gaps[0])
        which = f"id {first!r} ({which})" if isinstance(first, str) else which
        if missing == "error":
            others = f" and {len(gaps) - 1} more" if gaps[1:] else ""
            raise ValueError(
                f"{name} is missing the prediction for {which}{others}; "
                "add it, or pass --missing empty or --missing skip"
            )
        for row in gaps:
            cells[row] = ""
        fate = "scored as empty" if missing == "empty" else "skipped"
        caveats.append(f"{name}: {len(gaps)} missing prediction(s) {fate}, first for {which}")
        dropped.update(gaps if missing == "skip" else ())
    if dropped and len(systems) > 1:
        caveats.append(f"{len(dropped)} sentence(s) skipped for every system, to keep them paired")
    return [row for row in range(len(ids)) if row not in dropped] if dropped else None
