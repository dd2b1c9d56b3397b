"""Flags that compare systems."""

from argparse import ArgumentTypeError, Namespace
from itertools import pairwise
from typing import Any

from tibwer.cli.flags.values import Add, Once, at_least, pick

TITLE = "comparing systems (needs tibwer-stats)"
NEED_STATISTICS = ("ci", "cluster", "by", "baseline", "summary", "plot")


# fmt: off
def add_flags(add: Add) -> None:
    add("--ci", action="store_true", help="a 95%% interval")
    add("--statistic", choices=("macro", "micro"),
        help="the rate to rank and test; default: micro")
    add("--interval", choices=("auto", "percentile", "bca", "jackknife"),
        help="default: the jackknife with --cluster, otherwise the percentile bootstrap")
    add("--iterations", type=at_least(1), metavar="N", help="default: 10000")
    add("--seed", type=at_least(0), metavar="N", help="default: 42")
    add("--cluster", metavar="COLUMN", action=Once, const="name the coarser column",
        help="resample whole speakers, recordings or books")
    add("--by", metavar="COLUMN", action=Once, const="run once for each column",
        help="rates and tests within each value of this column, or of length")
    add("--bins", type=_edges, metavar="N[,N]", action=Once, const="list all edges, as in 20,40",
        help="cut a numeric --by after each of these values")
    add("--quantiles", type=at_least(2), metavar="N", help="cut a numeric --by in N equal shares")
    add("--baseline", metavar="NAME", action=Once, const="run once for each baseline",
        help="test each system against this one only")
    add("--summary", action="store_true", help="one table for a paper, in place of the others")
    add("--plot", metavar="FILE", action=Once, const="run once for each file",
        help="draw the rates and their intervals as .pdf, .svg or .png")
# fmt: on


def keywords(args: Namespace) -> dict[str, Any]:
    """For `Experiment.findings`. A flag that is absent is left to the default of tibwer-stats."""
    shared = pick(args, "cluster", "statistic", "seed", "interval")
    asked = pick(args, "ci", "by", "bins", "quantiles", "baseline", "summary")
    given = shared | asked | {"n_iterations": args.iterations}
    return {key: value for key, value in given.items() if value is not None}


def labels(args: Namespace) -> list[str]:
    """The columns that must be read for these flags."""
    return [name for name in (args.by, args.cluster) if name]


def _edges(text: str) -> list[float]:
    try:
        edges = list(map(float, text.split(",")))
        if all(low < high for low, high in pairwise(edges)):
            return edges
    except ValueError:
        pass
    raise ArgumentTypeError(f"{text!r} is not a list of rising numbers, such as 20,40")
