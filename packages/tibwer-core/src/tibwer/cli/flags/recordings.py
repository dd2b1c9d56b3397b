"""Flags for predictions that are not cut where their references are."""

from argparse import Namespace
from typing import Any, get_args

from tibwer.cli.flags.values import Add, pick
from tibwer.read.options import Split

TITLE = "whole recordings and volumes"


# fmt: off
def add_flags(add: Add) -> None:
    add("--split", choices=get_args(Split),
        help="cut each prediction like its references, by aligning or by the clock; "
        "default: text, if a file has times")
    add("--locate", action="store_true", help="find each page in REFERENCES, one e-text")
# fmt: on


def keywords(args: Namespace) -> dict[str, Any]:
    """For `Experiment.read`."""
    return pick(args, "split", "locate")
