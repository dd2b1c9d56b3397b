"""The columns of a ranking and of a breakdown."""

from collections.abc import Iterable, Sequence

from numpy.typing import ArrayLike

from tibwer_stats.rendering.cells import Record, label_text, p_text, verdict
from tibwer_stats.rendering.tables import Column, Table
from tibwer_stats.resampling.evidence import level_of

_SYSTEM = Column("system", lambda row: str(row["system"]), "left")
_INTERVAL = Column(
    "95% CI",
    lambda row: "" if row["ci_low"] is None else f"[{row['ci_low']:.4f}, {row['ci_high']:.4f}]",
    verbatim=True,
    fraction=True,
)


class Rates(Table):
    """A table of rates, and the tests behind its verdicts."""

    rate: str
    """The name of the rate, such as "macro SER"."""
    finding: str = ""
    """What the table shows that a reader might miss. The note ends with it."""
    _pairs: Sequence[Record] = ()

    def comparisons(self) -> list[Record]:
        """A JSON-safe dict per pair. `system_a` ranks above `system_b`; `delta` is a minus b."""
        return [dict(pair) for pair in self._pairs]


class Ranking(Rates):
    """What `rank` returns: a record per system, best first. The constructor is not public."""

    method: str
    """The part of the note that holds whatever the figures are."""

    def __init__(
        self, systems: list[Record], pairs: list[Record], rate: str, note: str, caveats: list[str]
    ) -> None:
        columns = [_SYSTEM, _rate_column(rate), _INTERVAL]
        if pairs:
            columns = [Column("rank", lambda row: str(row["rank"])), *columns, *_verdicts(systems)]
        self.method = note + _correction(pairs)
        super().__init__(systems, columns, self.method + _unconfirmed(systems), caveats)
        self.rate, self._pairs = rate, pairs


class Breakdown(Rates):
    """What `breakdown` returns: a record per label and system. The constructor is not public."""

    def __init__(
        self,
        records: list[Record],
        rate: str,
        note: str,
        caveats: list[str],
        *,
        pairs: Sequence[Record] = (),
        sentences: Iterable[ArrayLike] | None = None,
        finding: str = "",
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
        shown += _verdicts(records) if pairs else []
        note = f"{note}{_correction(pairs)}{_unconfirmed(records)} {finding}".rstrip()
        super().__init__(records, shown, note, caveats, sentences=sentences)
        self.rate, self._pairs, self.finding = rate, pairs, finding


def _rate_column(heading: str) -> Column:
    def rate(row: Record) -> str:
        return "" if row["rate"] is None else f"{row['rate']:.4f}"

    return Column(heading, rate, fraction=True)


def _verdicts(records: list[Record]) -> list[Column]:
    rival = "baseline" if any(row["verdict"] == "baseline" for row in records) else "best"

    def delta(row: Record) -> str:
        return "" if row["verdict"] in (rival, None) else f"{row['delta']:+.4f}"

    return [
        Column(f"vs {rival}", delta, fraction=True),
        Column("p (Holm)", lambda row: p_text(row["p_holm"])),
        Column("verdict", verdict, "left"),
    ]


def _unconfirmed(records: list[Record]) -> str:
    """Without this, a row would seem to contradict itself."""
    if not any(r.get("verdict") == "not separable" and r["p_holm"] < level_of() for r in records):
        return ""
    return " Not separable despite a small p: the interval of the difference includes zero."


def _correction(pairs: Sequence[Record]) -> str:
    if len(pairs) < 2:
        return ""
    return f" Permutation tests, with Holm's correction over {len(pairs)} pairs."
