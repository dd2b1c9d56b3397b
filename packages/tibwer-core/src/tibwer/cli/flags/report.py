"""Flags for the HTML report."""

from argparse import Namespace
from string import Formatter
from typing import Any

from tibwer.cli.flags.values import Add

TITLE = "the report (needs tibwer-stats)"
NEED_STATISTICS = ("report",)


# fmt: off
def add_flags(add: Add) -> None:
    add("--report", metavar="FILE", help="write one HTML page with the ranking and the errors")
    add("--media", metavar="SOURCE",
        help="give each sentence of the report its audio or page: a column of paths or http(s) "
             "addresses, or a template such as 'clips/{id}.wav'")
# fmt: on


def keywords(args: Namespace) -> dict[str, Any]:
    """For `Experiment.write_report`, besides those of the findings."""
    return {"media": args.media}


def labels(args: Namespace) -> list[str]:
    """The columns that must be read for these flags."""
    if not args.media:
        return []
    if not args.report:
        raise ValueError("--media needs --report")
    try:
        fields = [name for _, name, _, _ in Formatter().parse(args.media) if name]
    except ValueError:
        raise ValueError(f"--media {args.media} has a brace without its partner") from None
    return [name for name in (fields if "{" in args.media else [args.media]) if name != "id"]
