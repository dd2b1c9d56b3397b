"""Flags that say how to read the files."""

from argparse import Namespace
from typing import Any, get_args

from tibwer.cli.flags.values import Add, pick
from tibwer.read.corpus import Wylie
from tibwer.read.formats import InputFormat
from tibwer.read.missing import Missing

TITLE = "reading files"


# fmt: off
def add_flags(add: Add) -> None:
    add("predictions", metavar="PREDICTIONS", help="a file, a folder of pages, or - for stdin")
    add("references", metavar="REFERENCES", nargs="?", help="omit if the first is a whole table")
    add("--compare", metavar="FILE", action="append", default=[], help="another system; repeats")
    add("--input-format", choices=get_args(InputFormat), help="default: by the extension")
    add("--encoding", default="utf-8", metavar="NAME", help="default: utf-8")
    add("--ref-column", metavar="NAME", help="the column of references")
    add("--hyp-column", metavar="PATTERN", action="append", default=[],
        help="a column of predictions, * matching anything; repeats")
    add("--id-column", metavar="NAME", action="append", default=[],
        help="the column that pairs rows; repeats, for a compound key")
    add("--missing", choices=get_args(Missing), default="error",
        help="for a reference with no prediction; default: error")
    add("--whole", action="store_true", help="score each file as one text, without line breaks")
    add("--wylie", choices=get_args(Wylie), help="convert this side from EWTS")
# fmt: on


def keywords(args: Namespace) -> dict[str, Any]:
    """For `Experiment.read`."""
    columns = pick(args, "ref_column", "hyp_column", "id_column")
    return columns | pick(args, "input_format", "encoding", "missing", "whole", "wylie")
