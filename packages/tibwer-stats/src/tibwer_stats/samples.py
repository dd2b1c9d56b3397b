"""Reads per-sentence scores, and pairs those of several systems into one sample."""

import re
import reprlib
from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import pairwise
from typing import Any, Literal, NamedTuple, TypeAlias, cast

import numpy as np
from numpy.typing import ArrayLike, NDArray

import tibwer
from tibwer.extend import default_statistic, option
from tibwer_stats.labels import Floats, Indices, Labels, number_groups

Statistic = Literal["macro", "micro"]
Scored: TypeAlias = Mapping[str, Any] | ArrayLike

_SIGNATURE = re.compile(r"metric:(.*)\|norm:(.*)\|empty:(skip|count|error)\|cap:([^|]+)(\|.*)")
_COMPARING = re.compile(r"\|((?:markup|equivalents|references|costs):[^|]*)")
# Neither the tie-break nor the version is here, so that a stored baseline stays comparable.
_SETTINGS = ("metric", "normalization", "empty_references", "cap", "comparing")


def _as_numbers(values: Any, name: str) -> Floats:
    """Convert to a flat array of finite numbers, with nan for what is missing."""
    try:
        given = np.asarray(list(values) if isinstance(values, Iterator) else values)
        numbers = given.astype(np.float64) if given.dtype.kind in "biufO" else None
    except (TypeError, ValueError):
        numbers = None
    if numbers is None or numbers.ndim != 1:
        raise TypeError(f"{name} must hold one number per sentence, not {reprlib.repr(values)}")
    if np.ma.isMaskedArray(values):
        numbers[np.ma.getmaskarray(values)] = np.nan
    if len(infinite := np.flatnonzero(np.isinf(numbers))):
        raise ValueError(f"{name}[{infinite[0]}] is infinite; write nan for an unscored sentence")
    return numbers


class System(NamedTuple):
    """One system's scores. Its rate is `values.sum() / weights.sum()`, where a value is not nan."""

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


def _how_much_known(system: System) -> tuple[bool, ...]:
    """Sort key: a list of rates, then tibetan-wer's dict, a copy of a result, and a result."""
    return isinstance(system.source, tibwer.Result), bool(system.settings), bool(system.unit)


def _read_system(source: Scored, name: str, statistic: Statistic) -> System:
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
    return System(name, source, values, weights, lengths, _unit(source), settings)


def read_rates(source: Scored, name: str) -> Floats:
    if not isinstance(source, Mapping):
        return _as_numbers(source, name)
    if "per_utterance" not in source:
        raise TypeError(f"{name} has no 'per_utterance'; pass a metric's result or a list of rates")
    return _as_numbers(source["per_utterance"], f"{name}['per_utterance']")


def _read_settings(source: Scored) -> tibwer.Settings | None:
    """Find how a source was scored: from its signature, if it is a copy of a result."""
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
    """Return each sentence's edits (nan if it is out of the micro rate) and reference length."""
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
        _as_numbers([row.get(key) for row in rows], f"{key!r} of {name}['per_sentence']")
        for key in ("edits", "reference_length")
    )
    shortest = settings.shortest_counted if settings else 1
    return np.where(lengths >= shortest, edits, np.nan), lengths


def _unit(source: Scored) -> str | None:
    keys = map(str, source) if isinstance(source, Mapping) else ()
    return next((key.removeprefix("micro_") for key in keys if key.startswith("micro_")), None)


def _check_pairing(systems: Sequence[System]) -> None:
    """Refuse systems that do not measure the same thing on the same sentences."""
    for a, b in pairwise(systems):
        if len(a.values) != len(b.values):
            raise ValueError(
                f"{a.name} has {len(a.values)} sentences and {b.name} has {len(b.values)}; "
                "score both on the same references"
            )
    # Sources that say as much about themselves become neighbours, and so are checked in full.
    for a, b in pairwise(sorted(systems, key=_how_much_known)):
        _check_metrics(a, b)
        _check_references(a, b)


def _keep_empty_branches(systems: list[System], by_any: NDArray[np.bool_]) -> list[System]:
    """Score an empty alternative as 0 / 0, so that the other systems keep their errors there."""
    if not any(system.has_branches for system in systems):
        return systems
    empty = [by_any & np.isnan(system.values) & (system.lengths == 0) for system in systems]
    return [
        s._replace(values=np.where(rows, 0, s.values), weights=np.where(rows, 0, s.weights))
        for s, rows in zip(systems, empty, strict=True)
    ]


def _shared_rows(systems: Sequence[System]) -> NDArray[np.bool_]:
    """Mark the sentences that every system scored."""
    scored: NDArray[np.bool_] = np.isfinite(sum(system.values for system in systems))
    for a, b in pairwise(systems):
        if not (a.has_branches or b.has_branches):
            _refuse(a, b, (a.weights != b.weights) & scored, "segment the references differently")
    return scored


def _check_metrics(a: System, b: System) -> None:
    found = {"metric": (a.unit, b.unit)} if a.unit and b.unit else {}
    if a.settings and b.settings:
        found = {key: (getattr(a.settings, key), getattr(b.settings, key)) for key in _SETTINGS}
    for key, (one, other) in found.items():
        if one != other:
            raise ValueError(
                f"{a.name} and {b.name} differ in {key}: {one!r} and {other!r}; "
                "score both the same way"
            )


def _check_references(a: System, b: System) -> None:
    if a.lengths is None or b.lengths is None:
        return
    differ = a.lengths != b.lengths
    if isinstance(a.source, tibwer.Result) and isinstance(b.source, tibwer.Result):
        differ = a.source.reference_checksums != b.source.reference_checksums
    elif a.has_branches or b.has_branches:
        return
    _refuse(a, b, differ & ~np.isnan(a.lengths + b.lengths), "have different references")


def _refuse(a: System, b: System, rows: NDArray[np.bool_], fault: str) -> None:
    if rows.any():
        raise ValueError(
            f"{a.name} and {b.name} {fault}, first at row {rows.argmax()}; score both on the same "
            "references in the same order, with one cache if a model segments them"
        )


class Sample(NamedTuple):
    """Scores to resample: a row per system, and a column per sentence or group."""

    values: Floats
    weights: Floats
    """One row for all, or a row per system where alternatives give each its own lengths."""

    @property
    def size(self) -> int:
        return int(self.weights.shape[1])

    @property
    def rates(self) -> Floats:
        return ratio(self.values.sum(axis=1), self.weights.sum(axis=1))

    @property
    def has_rates(self) -> bool:
        return bool(self.weights.any(axis=1).all())

    @property
    def has_spread(self) -> bool:
        """Whether resampling can say anything. One sentence or group only ever draws itself."""
        return self.size > 1 and self.has_rates

    def of(self, systems: Sequence[int]) -> "Sample":
        weights = self.weights if len(self.weights) == 1 else self.weights[systems]
        return Sample(self.values[systems], weights)


class Paired(NamedTuple):
    """The sentences that every system scored."""

    sentences: Sample
    rows: Indices
    """Where each sentence stood in the input."""
    groups: Indices | None
    total: int
    """The number of sentences in the input."""
    lost: int
    """How many of them only some systems scored."""
    statistic: Statistic
    title: str
    """The name of the metric, such as "strict WER"."""
    noun: str
    """What the user calls a sentence, such as "page"."""

    @property
    def kind(self) -> str:
        """What is resampled, in the plural."""
        return f"{self.noun}s" if self.groups is None else "groups"

    @property
    def size(self) -> int:
        """The number of groups, or without groups, of sentences."""
        if self.groups is None:
            return len(self.rows)
        return int(np.count_nonzero(np.bincount(self.groups)))

    @property
    def extent(self) -> str:
        """The size in words, such as "24 pages in 3 groups"."""
        groups = "" if self.groups is None else f" in {self.size} groups"
        return counted(len(self.rows), self.noun) + groups

    def select(self, chosen: Indices) -> "Paired":
        values, weights = self.sentences
        return self._replace(
            sentences=Sample(values[:, chosen], weights[:, chosen]),
            rows=self.rows[chosen],
            groups=None if self.groups is None else self.groups[chosen],
        )

    def sample(self) -> Sample:
        """Return what is resampled: the sentences, or their sums over each group."""
        if self.groups is None:
            return self.sentences
        codes = np.unique(self.groups, return_inverse=True)[1]
        values, weights = self.sentences
        sums = np.array([np.bincount(codes, row) for row in (*values, *weights)], np.float64)
        return Sample(*np.split(sums, [len(values)]))


def pair_scores(
    sources: Mapping[str, Scored], statistic: Statistic | None, groups: Labels | None, noun: str
) -> Paired:
    """Read and pair the sources, each of which is keyed by how the user would write it."""
    statistic = statistic or _statistic_for(sources.values())
    systems = [_read_system(source, name, statistic) for name, source in sources.items()]
    _check_pairing(systems)
    scored_by_any = np.asarray(~np.isnan([system.values for system in systems]).all(axis=0))
    systems = _keep_empty_branches(systems, scored_by_any)
    total, rows = len(scored_by_any), np.flatnonzero(_shared_rows(systems))
    codes = number_groups(groups, total)
    if codes is not None:
        codes = codes[rows]
        if len(rows) and codes.min() == codes.max():
            raise ValueError(
                f"every scored {noun} is in a single group, which leaves nothing to resample; "
                "give at least two groups, or none"
            )
    weights = np.array([s.weights[rows] for s in systems])
    shared = (weights == weights[0]).all()
    values = np.array([s.values[rows] for s in systems])
    sentences = Sample(values, weights[: 1 if shared else None])
    title, lost = max(systems, key=_how_much_known).title, int(scored_by_any.sum()) - len(rows)
    return Paired(sentences, rows, codes, total, lost, statistic, title, noun)


def _statistic_for(sources: Collection[Scored]) -> Statistic:
    """Choose the default rate. A bare list of rates has no edit counts, and so no micro rate."""
    if not all(isinstance(source, Mapping) and "per_sentence" in source for source in sources):
        return "macro"
    settings = next(filter(None, map(_read_settings, sources)), None)
    return default_statistic(settings) if settings else "micro"


def is_one_result(value: object) -> bool:
    return not isinstance(value, Mapping) or "per_utterance" in value


def ratio(values: Floats, weights: Floats | float) -> Floats:
    """Divide edits by reference units, giving nan where there are no units."""
    return values / np.where(weights == 0, np.nan, weights)


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}" + "s" * (number != 1)
