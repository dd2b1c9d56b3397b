"""The columns of a ranking and of a breakdown."""

from tibwer_stats.rendering.cells import Record, label_text, p_text, verdict
from tibwer_stats.rendering.tables import Column, Table
from tibwer_stats.samples.numbers import Indices

_SYSTEM = Column("system", lambda row: str(row["system"]), "left")
_INTERVAL = Column(
    "95% CI",
    lambda row: "" if row["ci_low"] is None else f"[{row['ci_low']:.4f}, {row['ci_high']:.4f}]",
    verbatim=True,
)


class Ranking(Table):
    """What `rank` returns: a record per system, best first. The constructor is not public."""

    def __init__(
        self, systems: list[Record], pairs: list[Record], rate: str, note: str, caveats: list[str]
    ) -> None:
        columns = [
            Column("rank", lambda row: str(row["rank"])),
            _SYSTEM,
            _rate_column(rate),
            _INTERVAL,
            Column("vs best", lambda row: "" if row["rank"] == 1 else f"{row['delta']:+.4f}"),
            Column("p (Holm)", lambda row: p_text(row["p_holm"])),
            Column("verdict", verdict, "left"),
        ]
        if len(pairs) > 1:
            note += f" Permutation tests, with Holm's correction over {len(pairs)} pairs."
        super().__init__(systems, columns if pairs else columns[1:4], note, caveats)
        self._pairs = pairs

    def comparisons(self) -> list[Record]:
        """A JSON-safe dict per pair. `system_a` ranks above `system_b`; `delta` is a minus b."""
        return [dict(pair) for pair in self._pairs]


class Breakdown(Table):
    """What `breakdown` returns: a record per label and system. The constructor is not public."""

    def __init__(
        self,
        records: list[Record],
        rate: str,
        note: str,
        caveats: list[str],
        sentences: list[Indices],
    ) -> None:
        columns = {
            "label": Column("label", lambda row: label_text(row["label"]), "left"),
            "system": _SYSTEM,
            "sentences": Column("sentences", lambda row: str(row["sentences"])),
            "groups": Column("groups", lambda row: str(row["groups"])),
            "rate": _rate_column(rate),
            "ci_low": _INTERVAL,
        }
        shown = [columns[key] for key in records[0] if key in columns]
        super().__init__(records, shown, note, caveats, sentences=sentences)


def _rate_column(heading: str) -> Column:
    return Column(heading, lambda row: "" if row["rate"] is None else f"{row['rate']:.4f}")
