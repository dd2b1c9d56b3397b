"""When an interval or a verdict says less than it seems to."""

import math
from collections.abc import Sequence

from tibwer.extend import option
from tibwer_stats.resampling.trial import Plan
from tibwer_stats.samples.sample import Paired

Slices = Sequence[tuple[object, Paired]]

_FEWEST = 10  # sentences or groups; benchmarks/simulation.py measures the intervals on either side
_MOST_NAMED = 3


def fewest_to_reject(tests: int, level: float) -> int:
    """Of the 2**size ways to swap, 2 tie with the data, and p must stay below the level."""
    return math.floor(math.log2(round(tests / level, 6))) + 2


def lack_of_power(paired: Paired, n_iterations: int, tests: int, level: float) -> list[str]:
    """The reasons, if any, why "not significant" is a foregone conclusion."""
    if not tests or not level:
        return []
    needs = [
        (paired.kind, paired.size, fewest_to_reject(tests, level)),
        # The smallest p is 1 / (n_iterations + 1).
        ("iterations", n_iterations, math.floor(round(tests / level, 6))),
    ]
    return [
        f"{_powerless(name, tests, needed)}, not {given}"
        for name, given, needed in needs
        if given < needed
    ]


def lack_of_power_by_label(slices: Slices, tests: int, level: float) -> list[str]:
    if any(part.size >= fewest_to_reject(tests, level) for _, part in slices):
        tests = 1  # each difference found there loosens the correction for the rest
    needed = fewest_to_reject(tests, level)
    few = [(label, part) for label, part in slices if 0 < part.size < needed]
    return [f"{_powerless(few[0][1].kind, tests, needed)}, and {_sizes(few)}"] if few else []


def too_few(paired: Paired, plan: Plan) -> list[str]:
    if paired.size == 1:
        return ["one sentence has no interval"]
    return [_unreliable(paired, plan, f"there are {paired.size}")] if _is_small(paired) else []


def too_few_by_label(slices: Slices, plan: Plan) -> list[str]:
    """One caveat for all the labels."""
    few = [(label, part) for label, part in slices if _is_small(part)]
    return [_unreliable(few[0][1], plan, _sizes(few))] if few else []


def unsettled_verdicts(names: Sequence[str]) -> list[str]:
    if not names:
        return []
    return [
        f"another seed may change the verdict on {listed(names)}: "
        f"p is within Monte Carlo error of 0.05; raise {option('n_iterations')}"
    ]


def listed(items: Sequence[str], separator: str = ", ") -> str:
    rest = len(items) - _MOST_NAMED
    return separator.join(items[:_MOST_NAMED]) + (f" and {rest} more" if rest > 0 else "")


def _is_small(paired: Paired) -> bool:
    # A single one gets no interval at all.
    return 1 < paired.size < _FEWEST


def _unreliable(paired: Paired, plan: Plan, found: str) -> str:
    fault = "rough" if plan.interval_for(paired) == "jackknife" else "too narrow"
    return (
        f"too few {paired.kind} for a reliable interval: {found}; "
        f"with fewer than {_FEWEST}, intervals are {fault}"
    )


def _powerless(name: str, tests: int, needed: int) -> str:
    what = "a difference" if tests == 1 else f"any of {tests} differences, after Holm's correction,"
    return f"too few {name} for {what} to be significant: it takes at least {needed}"


def _sizes(slices: Slices) -> str:
    return "the label " + listed([f"{label!r} has {part.size}" for label, part in slices])
