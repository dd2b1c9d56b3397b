"""Flags for what is printed, written and gated."""

import argparse
import math

from tibwer.cli.flags.values import Add, at_least

TITLE = "output and gates"
NEED_STATISTICS = ("fail_if_worse",)

STDOUT = "-"


# fmt: off
def add_flags(add: Add) -> None:
    add("--format", choices=("text", "markdown", "csv", "latex"), default="text",
        help="default: text")
    add("--json", metavar="FILE", nargs="?", const=STDOUT, help="JSON instead; default: to stdout")
    add("--show", type=at_least(0), default=0, metavar="N", help="print the N worst sentences")
    add("--per-sentence", metavar="FILE", help="write ids, texts and counts as .csv or .jsonl")
    add("--fail-above", type=_rate, metavar="RATE", help="exit 1 if a micro rate is above this")
    add("--fail-if-worse", action="store_true",
        help="exit 1 if the first system is significantly worse than another")
# fmt: on


def _rate(text: str) -> float:
    try:
        if 0 <= float(text) < math.inf:
            return float(text)
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(f"{text!r} is not a rate; write 15% as 0.15")
