"""When an interval or a verdict says less than it seems to."""

import math
from collections.abc import Sequence

from tibwer_stats.samples.sample import Paired

_FEWEST_GROUPS = 10  # benchmarks/simulation.py measures the coverage up to here
_MOST_NAMED = 3


def lack_of_power(paired: Paired, n_iterations: int, tests: int, level: float) -> list[str]:
    """The reasons, if any, why "not significant" is a foregone conclusion.

    The smallest p is 1 / (n_iterations + 1), and 2 of the 2**size ways to swap tie with the data.
    """
    if not tests or not level:
        return []
    odds = round(tests / level, 6)
    what = "a difference" if tests == 1 else f"any of {tests} differences, after Holm's correction,"
    needs = [
        (paired.kind, paired.size, math.floor(math.log2(odds)) + 2),
        ("iterations", n_iterations, math.floor(odds)),
    ]
    return [
        f"too few {name} for {what} to be significant: it takes at least {needed}, not {given}"
        for name, given, needed in needs
        if given < needed
    ]


def few_groups(paired: Paired) -> list[str]:
    return [_too_narrow(f"there are {paired.size}")] if _has_few_groups(paired) else []


def few_groups_by_label(parts: Sequence[tuple[object, Paired]]) -> list[str]:
    """One caveat for all the labels."""
    few = [f"{label!r} has {part.size}" for label, part in parts if _has_few_groups(part)]
    return [_too_narrow(f"the label {_listed(few)}")] if few else []


def unsettled_verdicts(systems: Sequence[object]) -> list[str]:
    if not systems:
        return []
    return [
        f"another seed may change the verdict on {_listed([repr(name) for name in systems])}: "
        "p is within Monte Carlo error of 0.05; run more iterations"
    ]


def _has_few_groups(paired: Paired) -> bool:
    # A single group gets no interval at all.
    return paired.clusters is not None and 1 < paired.size < _FEWEST_GROUPS


def _too_narrow(found: str) -> str:
    return (
        f"too few groups for a reliable interval: {found}; "
        f"with fewer than {_FEWEST_GROUPS}, intervals are too narrow"
    )


def _listed(items: Sequence[str]) -> str:
    rest = len(items) - _MOST_NAMED
    return ", ".join(items[:_MOST_NAMED]) + (f" and {rest} more" if rest > 0 else "")
