"""Flags for the HTML report."""

from argparse import Namespace
from typing import Any

from tibwer.cli.flags.values import Add

TITLE = "the report (needs tibwer-stats)"
NEED_STATISTICS = ("report",)


# fmt: off
def add_flags(add: Add) -> None:
    add("--report", metavar="FILE", help="write one HTML page with the ranking and the errors")
# fmt: on


def keywords(args: Namespace) -> dict[str, Any]:
    """For `Experiment.write_report`, besides those of the findings."""
    return {}


def labels(args: Namespace) -> list[str]:
    """The columns that must be read for these flags."""
    return []
