"""Makes the tables that rank systems, in the whole corpus or in each of its slices."""

from collections.abc import Mapping, Sequence
from typing import Any, cast

import numpy as np

from tibwer.extend import category_order, nearest, option
from tibwer_stats.labels import Indices, Labels, Slicing, advice_to_cut, json_value
from tibwer_stats.resampling import (
    FEWEST,
    ITERATIONS,
    SEED,
    Interval,
    Scheme,
    Trial,
    detectable_text,
    fewest_to_reject,
    level_of,
    too_few_to_resample,
    too_few_to_test,
    warned,
)
from tibwer_stats.samples import Paired, Scored, Statistic, is_one_result
from tibwer_stats.standings import Standings, adjust_together, places
from tibwer_stats.tables import (
    Column,
    Record,
    Table,
    label_text,
    listed,
    number_column,
    p_text,
    rate_column,
    text_column,
)

_FIGURES = ("rate", "ci_low", "ci_high")
_VERDICT = ("rank", "delta", "p_holm", "verdict", "p_at_floor")
_INTERVALS = {"jackknife": "jackknife intervals", "bca": "BCa intervals"}


class RateTable(Table):
    """A table of rates, and the tests behind its verdicts."""

    rate: str
    """The name of the rate, such as "micro SER"."""
    method: str
    """The part of the note that holds whatever the figures are."""
    finding: str
    """What the table shows that a reader might miss."""

    def __init__(
        self,
        records: list[Record],
        pairs: list[Record],
        leading: list[Column],
        paired: Paired,
        parts: list[Paired],
        scheme: Scheme,
        finding: str,
    ) -> None:
        self.rate, self._iterations = f"{paired.statistic} {paired.title}", scheme.n_iterations
        self.method, self.finding, self._pairs = (
            _method(paired, parts, scheme, pairs),
            finding,
            pairs,
        )
        interval = Column("95% CI", _interval, verbatim=True, fraction=True)
        columns = [*leading, rate_column(self.rate, "rate"), interval]
        columns += _verdict_columns(records) if pairs else []
        note = " ".join(filter(None, [self.method, close_calls([self]), finding]))
        caveats = _left_out(paired)
        caveats += [c for part in parts for c in too_few_to_resample(part, scheme.for_table(part))]
        largest, is_tested = (
            max(parts, key=lambda part: part.size),
            len(paired.sentences.values) > 1,
        )
        self._powerless = too_few_to_test(largest, len(pairs) or is_tested, level_of())
        super().__init__(records, columns, note, warned(caveats + self._powerless))

    def comparisons(self) -> list[Record]:
        """Return a JSON-safe dict per pair, where `system_a` ranks above `system_b`."""
        return [dict(pair) for pair in self._pairs]


class Ranking(RateTable):
    """What `rank` returns: a record per system, best first. The constructor is not public."""


class Breakdown(RateTable):
    """What `breakdown` returns: a record per label and system. The constructor is not public."""


def rank(
    results: Mapping[Any, Scored],
    groups: Labels | None = None,
    statistic: Statistic | None = None,
    *,
    n_iterations: int = ITERATIONS,
    seed: int | None = SEED,
    baseline: Any = None,
    interval: Interval = "auto",
) -> Ranking:
    """Order systems by rate, with 95% intervals and a paired test of every two.

    The rate is micro, except under the bdrc preset and for bare lists of rates. Two systems differ
    if their permutation p is below 0.05 after Holm's correction. Where several share the best
    rate, a system is worse only if it differs from each of them. With `baseline`, the name of one
    system, each of the others is tested against that one only.

    >>> ranking = rank({"old": [0.5, 0.75] * 5, "new": [0.25, 0.5] * 5})
    >>> [(row["system"], row["verdict"]) for row in ranking.records()]
    [('new', 'best'), ('old', 'worse')]
    """
    return rank_systems(results, Scheme(groups, statistic, n_iterations, seed, interval), baseline)


def rank_systems(results: Mapping[Any, Scored], scheme: Scheme, baseline: Any) -> Ranking:
    """Rank as `rank` does, with the options in a scheme."""
    paired = _pair_systems(results, "results", scheme)
    if not paired.sentences.has_rates:
        raise ValueError(f"no {scheme.noun} was scored by every system; check for empty references")
    order = np.argsort(places(Trial(paired, scheme)), kind="stable").tolist()
    given = list(map(list(results).__getitem__, order))
    paired = paired._replace(sentences=paired.sentences.of(order))
    standings = Standings(paired, scheme, _find_baseline(given, baseline), tested=True)
    adjust_together([standings], scheme)
    names = list(map(json_value, given))
    systems, pairs = standings.systems(names), standings.pairs(names)
    leading = [number_column("rank")] * bool(pairs) + [text_column("system")]
    finding = _detectable(Trial(paired, scheme), names, systems, pairs)
    return Ranking(systems, pairs, leading, paired, [paired], scheme, finding)


def breakdown(
    result: Scored | Mapping[Any, Scored],
    labels: Labels,
    *,
    groups: Labels | None = None,
    statistic: Statistic | None = None,
    n_iterations: int = ITERATIONS,
    seed: int | None = SEED,
    bins: Sequence[float] | None = None,
    quantiles: int | None = None,
    baseline: Any = None,
    interval: Interval = "auto",
) -> Breakdown:
    """Give the rate and 95% interval of each label's sentences, for a result or {name: result}.

    Numeric labels are cut after each of `bins`, or in `quantiles` equal shares. Several systems
    are tested in each slice as `rank` tests them, with one correction over all the slices.
    A label with a single sentence, or with `groups` a single group, has no interval.

    >>> table = breakdown([0.25] * 10 + [1.0], range(11), bins=[9])
    >>> [(row["label"], row["rate"], row["ci_high"]) for row in table.records()]
    [('up to 9', 0.25, 0.25), ('over 9', 1.0, None)]
    """
    scheme = Scheme(groups, statistic, n_iterations, seed, interval)
    slicing = Slicing(labels, category_order(labels), bins, quantiles)
    return break_down(result, slicing, scheme, baseline)


def break_down(
    result: Scored | Mapping[Any, Scored], slicing: Slicing, scheme: Scheme, baseline: Any
) -> Breakdown:
    """Break rates down as `breakdown` does, with the options in a slicing and a scheme."""
    if named := not is_one_result(result):
        results = cast(Mapping[Any, Scored], result)
        given, paired = list(results), _pair_systems(results, "result", scheme)
    else:
        given, paired = ["result"], scheme.pair({"result": result})
    names, base = list(map(json_value, given)), _find_baseline(given, baseline)
    labels, codes = slicing.cut(paired.total)
    parts = _split(paired, len(labels), codes)
    # A slice that is too small for any difference to be significant would only cost power.
    fewest = fewest_to_reject(1, level_of())
    standings = [
        Standings(part, scheme, base, tested=part.size >= fewest and part.sentences.has_rates)
        for part in parts
    ]
    adjust_together(standings, scheme)

    records, pairs = [], []
    for label, part, found in zip(labels, parts, standings, strict=True):
        groups = {} if part.groups is None else {"groups": part.size}
        for row in found.systems(names):
            verdict = {key: row[key] if part.sentences.has_rates else None for key in _VERDICT}
            records.append(
                {"label": label}
                | ({"system": row["system"]} if named else {})
                | {"sentences": len(part.rows), **groups}
                | {key: row[key] for key in _FIGURES}
                | (verdict if len(names) > 1 else {})
            )
        pairs += [{"label": label} | pair for pair in found.pairs(names)]
    leading = [
        Column("label", lambda row: label_text(row["label"]), "left"),
        *[text_column("system")] * named,
        number_column(f"{paired.noun}s", "sentences"),
        *[number_column("groups")] * (paired.groups is not None),
    ]
    overall = dict(zip(names, paired.sentences.rates.tolist(), strict=True))
    finding = f"{_reversals(pairs, overall)} {advice_to_cut(labels)}".strip()
    table = Breakdown(records, pairs, leading, paired, parts, scheme, finding)
    table.sentences = [part.rows.tolist() for part in parts for _ in names]
    return table


def close_calls(tables: Sequence[RateTable]) -> str:
    """Say how many permutations were drawn, if some tests got more than were asked for."""
    drawn = [pair["permutations"] for table in tables for pair in table.comparisons()]
    more = max(drawn, default=0) > tables[0]._iterations
    return f"Close calls had up to {max(drawn)} permutations." if more else ""


def _method(paired: Paired, parts: list[Paired], scheme: Scheme, pairs: list[Record]) -> str:
    used = {scheme.for_table(part).interval_for(part) for part in parts if part.size > 1}
    where = f" for fewer than {FEWEST} {paired.kind}" * (len(used) > 1)
    intervals = [name + where for method, name in _INTERVALS.items() if method in used]
    draws = f"{scheme.n_iterations} resamples, seed {scheme.seed}."
    corrected = f", after Holm's correction over {len(pairs)} pairs" * (len(pairs) > 1)
    rule = f" Two systems differ if a paired permutation test gives p below 0.05{corrected}."
    return "; ".join([paired.extent, *intervals, draws]) + rule * bool(pairs)


def _detectable(trial: Trial, names: list[Any], systems: list[Record], pairs: list[Record]) -> str:
    """Say what difference would have shown for the first system that is not separable."""
    verdicts = [row["verdict"] for row in systems]
    if "not separable" not in verdicts:
        return ""
    a = verdicts.index("baseline" if "baseline" in verdicts else "best")
    b = verdicts.index("not separable")
    # Holm's method divides the level among the pairs that it has not told apart.
    level = level_of() / sum(not pair["significant"] for pair in pairs)
    return detectable_text(trial.detectable(a, b, level), f" between {names[a]} and {names[b]}")


def _interval(row: Record) -> str:
    return "" if row["ci_low"] is None else f"[{row['ci_low']:.4f}, {row['ci_high']:.4f}]"


def _verdict_columns(records: list[Record]) -> list[Column]:
    rival = "baseline" if any(row["verdict"] == "baseline" for row in records) else "best"

    def delta(row: Record) -> str:
        return "" if row["verdict"] in (rival, None) else f"{row['delta']:+.4f}"

    return [
        Column(f"vs {rival}", delta, fraction=True),
        Column("p (Holm)", lambda row: p_text(row["p_holm"], row["p_at_floor"])),
        text_column("verdict"),
    ]


def _pair_systems(results: Mapping[Any, Scored], name: str, scheme: Scheme) -> Paired:
    if not isinstance(results, Mapping) or is_one_result(results):
        raise TypeError(f"{name} must map each system's name to its result, as in {{'a': result}}")
    if not results:
        raise ValueError(f"{name} is empty; pass at least one system")
    return scheme.pair({f"{name}[{key!r}]": result for key, result in results.items()})


def _find_baseline(names: Sequence[Any], baseline: Any) -> int | None:
    if baseline is not None and baseline not in names:
        known = list(map(str, names))
        raise ValueError(f"{option('baseline', baseline)} is no system; {nearest(baseline, known)}")
    return None if baseline is None else names.index(baseline)


def _left_out(paired: Paired) -> list[str]:
    caveat = (
        f"{paired.lost} {paired.noun}(s) that only some systems scored are left out for all of "
        "them, so these rates may differ from each system's own"
    )
    return [caveat] if paired.lost else []


def _split(paired: Paired, slices: int, codes: Indices) -> list[Paired]:
    if not slices:
        raise ValueError("result has no sentences; there is nothing to break down")
    codes = codes[paired.rows]
    ends = np.bincount(codes, minlength=slices).cumsum()
    return list(map(paired.select, np.split(np.argsort(codes, kind="stable"), ends[:-1])))


def _reversals(pairs: list[Record], overall: dict[Any, float]) -> str:
    """Name the significant differences in slices that point against the overall order."""
    hidden = [
        p for p in pairs if p["significant"] and overall[p["system_a"]] > overall[p["system_b"]]
    ]
    hidden.sort(key=lambda pair: pair["delta"])
    sentence = "{system_a} is behind {system_b} overall, but better in {0!r}"
    found = [sentence.format(label_text(pair["label"]), **pair) for pair in hidden]
    return f"Reversed: {listed(found, '; ')}." if found else ""
