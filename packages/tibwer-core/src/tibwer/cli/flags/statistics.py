"""Flags that compare systems."""

from argparse import Namespace
from typing import Any

from tibwer.cli.flags.values import Add, Once, at_least, pick

TITLE = "comparing systems (needs tibwer-stats)"
NEED_STATISTICS = ("ci", "cluster", "by")


# fmt: off
def add_flags(add: Add) -> None:
    add("--ci", action="store_true", help="a 95%% bootstrap interval")
    add("--statistic", choices=("macro", "micro"), default="macro",
        help="the rate to rank and test; default: macro")
    add("--iterations", type=at_least(1), default=10000, metavar="N", help="default: 10000")
    add("--seed", type=at_least(0), default=42, metavar="N", help="default: 42")
    add("--cluster", metavar="COLUMN", action=Once, const="name the coarser column",
        help="resample whole speakers, recordings or books")
    add("--by", metavar="COLUMN", action=Once, const="run once for each column",
        help="break the rate down by this column")
# fmt: on


def keywords(args: Namespace) -> dict[str, Any]:
    """For `Experiment.findings`."""
    return pick(args, "by", "ci", "cluster", "statistic", "seed") | {
        "n_iterations": args.iterations
    }


def labels(args: Namespace) -> list[str]:
    """The columns that must be read for these flags."""
    return [name for name in (args.by, args.cluster) if name]
