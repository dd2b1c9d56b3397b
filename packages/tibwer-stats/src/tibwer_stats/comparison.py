"""The interval of one system, and the paired tests of two, as tibetan-wer defines them."""

import math
import reprlib
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, TypeVar

from tibwer.extend import check_choice, option, visible
from tibwer_stats.labels import Labels
from tibwer_stats.resampling import (
    CENTRAL_95,
    ITERATIONS,
    SEED,
    Bounds,
    Interval,
    Method,
    Scheme,
    Trial,
    detectable_text,
    level_of,
    too_few_to_resample,
    too_few_to_test,
    warned,
)
from tibwer_stats.samples import Paired, Scored, Statistic, counted
from tibwer_stats.tables import Record, Table, displayed, p_text, text_column

Name = TypeVar("Name")

RULE = "Significant means that the interval excludes zero and the permutation p is below 0.05."

_METHODS = {"percentile": "bootstrap", "bca": "BCa bootstrap", "jackknife": "jackknife"}


def bootstrap_ci(
    scores: Scored,
    n_iterations: int = ITERATIONS,
    percentiles: Bounds = CENTRAL_95,
    seed: int | None = SEED,
    statistic: Statistic = "macro",
    chunk_size: int = 500,
    *,
    groups: Labels | None = None,
    interval: Interval = "auto",
) -> tuple[float, float, float]:
    """Return a rate and the ends of its interval, from a result or a list of sentences' rates.

    `groups` labels each sentence with its speaker, recording or book, which then count as one
    draw each, and "auto" is then the jackknife and not the percentile bootstrap. One sentence has
    nan for its ends. `chunk_size` limits memory and never changes the draws.

    >>> bootstrap_ci([0.0, 0.25, 0.5, 0.25] * 4)
    (0.25, 0.171875, 0.328125)
    """
    scheme = Scheme(groups, statistic, n_iterations, seed, interval, percentiles, chunk_size)
    return estimate_rate(scores, scheme).figures


class Estimate(NamedTuple):
    """One system's rate with its interval, and how they were found."""

    figures: tuple[float, float, float]
    paired: Paired
    method: Interval
    caveats: list[str]

    def line(self) -> str:
        method = _METHODS[self.method] + _of_groups(self.paired)
        bounds = _bounds_text(self.figures[1:], ".4f")
        return f"  95% CI {bounds}  ({self.paired.statistic} rate, {method})"


def estimate_rate(scores: Scored, scheme: Scheme) -> Estimate:
    """Find a rate's interval as `bootstrap_ci` does, with the options in a scheme."""
    paired = scheme.pair({"scores": scores})
    if not paired.sentences.has_rates:
        return Estimate((math.nan,) * 3, paired, scheme.interval_for(paired), [])
    caveats, trial = warned(too_few_to_resample(paired, scheme)), Trial(paired, scheme)
    figures = float(trial.rates[0]), *trial.bounds(0)
    return Estimate(figures, paired, scheme.interval_for(paired), caveats)


def compare(
    result_a: Scored,
    result_b: Scored,
    n_iterations: int = ITERATIONS,
    seed: int | None = SEED,
    statistic: Statistic = "macro",
    percentiles: Bounds = CENTRAL_95,
    method: Method = "both",
    chunk_size: int = 500,
    *,
    groups: Labels | None = None,
    interval: Interval = "auto",
) -> dict[str, Any]:
    """Test whether two systems differ on the same references. A negative `delta` favours a.

    `significant` needs every test that ran to agree, at the level that `percentiles` implies.
    `groups` labels each sentence with its speaker, recording or book, which are then resampled
    and swapped whole.

    >>> import tibwer
    >>> references = ["ཀ་ཁ་ག་ང"] * 10
    >>> a, b = tibwer.ser(references, references), tibwer.ser(["ཀ་ཁ་ག"] * 10, references)
    >>> comparison = compare(a, b)
    >>> comparison["delta"], comparison["significant"]
    (-0.25, True)
    """
    check_choice("method", method, Method)
    scheme = Scheme(groups, statistic, n_iterations, seed, interval, percentiles, chunk_size)
    return compare_pair(result_a, result_b, scheme, method).as_dict()


class Comparison(NamedTuple):
    """The tests of two systems, and what is needed to describe them."""

    figures: Record
    paired: Paired
    n_iterations: int
    detectable: str
    """If they do not differ significantly, what difference would have shown."""
    caveats: list[str]
    powerless: list[str]
    """Those of the caveats which say that no difference could have been significant."""

    @property
    def p_permutation(self) -> str:
        p = self.figures["p_permutation"]
        return p_text(p, p == 1 / (self.n_iterations + 1))

    @property
    def p_bootstrap(self) -> str:
        p = self.figures["p_bootstrap"]
        return p_text(min(1, 2 / self.n_iterations), at_floor=True) if p == 0 else p_text(p)

    def named(self, a: str, b: str) -> "Comparison":
        return self._replace(figures=self.figures | {"a": a, "b": b})

    def text(self) -> str:
        pair, paired = self.figures, self.paired
        size = counted(len(paired.rows), paired.noun) + _of_groups(paired)
        lines = [
            f"comparison ({paired.statistic} rate, paired over {size})",
            "  a  {a}  {rate_a:.4f}".format_map(pair),
            "  b  {b}  {rate_b:.4f}".format_map(pair),
            f"  delta {pair['delta']:+.4f}  95% CI {_bounds_text(pair['ci'], '+.4f')}",
            f"  p (bootstrap) {self.p_bootstrap}   p (permutation) {self.p_permutation}",
            f"  {'' if pair['significant'] else 'not '}significant at the 5% level",
            *[f"  {self.detectable}"] * bool(self.detectable),
        ]
        return "\n".join(map(visible, lines))

    def table(self) -> Table:
        pair: Record = {"a": "a", "b": "b"} | self.figures
        shown = {
            "a": "{a}: {rate_a:.4f}".format_map(pair),
            "b": "{b}: {rate_b:.4f}".format_map(pair),
            "a - b": f"{pair['delta']:+.4f}",
            "interval": pair["ci"] and _bounds_text(pair["ci"], "+.4f"),
            "p (bootstrap)": self.p_bootstrap,
            "p (permutation)": self.p_permutation,
            "verdict": "significant" if pair["significant"] else "not significant",
        }
        title = f"{self.paired.statistic} {self.paired.title} over {self.paired.extent}"
        note = f"Significant means that every test finds a difference. {self.detectable}".strip()
        return Table([shown], list(map(text_column, shown)), note, self.caveats, title=title)

    def as_dict(self) -> Record:
        return displayed(self.figures, self.table)


def compare_pair(a: Scored, b: Scored, scheme: Scheme, method: Method = "both") -> Comparison:
    """Test two systems as `compare` does, with the options in a scheme."""
    paired = scheme.pair({"result_a": a, "result_b": b})
    if not paired.sentences.has_rates:
        raise ValueError(f"no {scheme.noun} was scored by both systems; check for empty references")
    level = level_of(scheme.percentiles)
    caveats = too_few_to_resample(paired, scheme) if method != "permutation" else []
    powerless = too_few_to_test(paired, method != "bootstrap", level)
    if method != "bootstrap" and 0 < level <= 1 / (scheme.n_iterations + 1):
        powerless += [f"too few iterations for a p below {level}; raise {option('n_iterations')}"]
    trial = Trial(paired, scheme, differences_only=True)
    (rate_a, rate_b), evidence = trial.rates.tolist(), trial.test(0, 1, method)
    figures = {
        "rate_a": rate_a,
        "rate_b": rate_b,
        "delta": rate_a - rate_b,
        "statistic": paired.statistic,
        "n_paired": len(paired.rows),
        "n_dropped": paired.total - len(paired.rows),
        **evidence._asdict(),
        "significant": evidence.significant(level),
    }
    least = None if figures["significant"] or not level else trial.detectable(0, 1, level)
    detectable, caveats = detectable_text(least), warned(caveats + powerless)
    return Comparison(figures, paired, scheme.n_iterations, detectable, caveats, powerless)


def _of_groups(paired: Paired) -> str:
    return "" if paired.groups is None else f" of {paired.size} groups"


def _bounds_text(bounds: Bounds, spec: str) -> str:
    low, high = bounds
    return "none" if math.isnan(low) else f"[{low:{spec}}, {high:{spec}}]"


def cis_overlap(ci_a: Sequence[float], ci_b: Sequence[float]) -> bool:
    """Tell whether two (low, high) intervals meet. An undefined interval meets every other.

    >>> cis_overlap((0.1, 0.2), (0.2, 0.3))
    True
    """
    (low_a, high_a), (low_b, high_b) = _ends(ci_a, "ci_a", 2), _ends(ci_b, "ci_b", 2)
    return not (high_a < low_b or high_b < low_a)


def significance_matrix(system_cis: Mapping[Name, Sequence[float]]) -> dict[Name, dict[Name, bool]]:
    """Tell, for each two systems, whether their (rate, low, high) intervals miss each other.

    This ignores that the systems saw the same sentences, so `rank` finds more differences.

    >>> significance_matrix({"a": (0.1, 0.0, 0.2), "b": (0.4, 0.3, 0.5)})["a"]
    {'a': False, 'b': True}
    """
    if not isinstance(system_cis, Mapping):
        raise TypeError(
            f"system_cis must map names to (rate, low, high), not {reprlib.repr(system_cis)}"
        )
    ends = {name: _ends(ci, f"system_cis[{name!r}]", 3) for name, ci in system_cis.items()}
    return {a: {b: not cis_overlap(ends[a], ends[b]) for b in ends} for a in ends}


def _ends(interval: Sequence[float], name: str, length: int) -> Bounds:
    try:
        *rate, low, high = map(float, interval)
        valid = len(rate) + 2 == length and not low > high
    except (TypeError, ValueError):
        valid = False
    if not valid:
        shape = "(low, high)" if length == 2 else "(rate, low, high)"
        raise ValueError(f"{name} must be {shape}, with low <= high, not {reprlib.repr(interval)}")
    return low, high
