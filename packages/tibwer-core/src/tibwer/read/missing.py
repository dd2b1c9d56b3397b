"""What becomes of a reference that has no prediction."""

from dataclasses import replace

from tibwer.model.errors import InputError, option
from tibwer.read.options import Missing
from tibwer.read.rows import Rows


def handle_missing(
    references: Rows, systems: dict[str, Rows], missing: Missing
) -> tuple[Rows, dict[str, Rows]]:
    """Both sides with the policy applied, and so without any None."""
    dropped: set[int] = set()
    filled = dict(systems)
    for name, rows in systems.items():
        if None not in rows.texts:
            continue
        gaps = [row for row, text in enumerate(rows.texts) if text is None]
        which = references.place(gaps[0])
        which = f"id {references.ids[gaps[0]]!r} ({which})" if references.ids else which
        if missing == "error":
            others = f" and {len(gaps) - 1} more" if gaps[1:] else ""
            raise InputError(
                f"{name} is missing the prediction for {which}{others}; add it, or pass ",
                option("missing", "empty"),
                " or ",
                option("missing", "skip"),
            )
        fate = "scored as empty" if missing == "empty" else "skipped"
        filled[name] = replace(rows, texts=["" if t is None else t for t in rows.texts]).noting(
            f"{name}: {len(gaps)} missing prediction(s) {fate}, first for {which}"
        )
        dropped.update(gaps if missing == "skip" else ())
    if not dropped:
        return references, filled
    if len(systems) > 1:
        caveat = f"{len(dropped)} sentence(s) skipped for every system, to keep them paired"
        references = references.noting(caveat)
    kept = [row for row in range(len(references)) if row not in dropped]
    return references.take(kept), {name: rows.take(kept) for name, rows in filled.items()}
