"""Flags that say how to read the files."""

from argparse import Namespace
from typing import Any, get_args

from tibwer.cli.flags.values import Add, pick
from tibwer.read.formats import BY_NAME
from tibwer.read.options import Missing, Wylie

TITLE = "reading files"


# fmt: off
def add_flags(add: Add) -> None:
    add("predictions", metavar="PREDICTIONS", help="a file, a folder of pages, or - for stdin")
    add("references", metavar="REFERENCES", nargs="?", help="omit if the first is a whole table")
    add("--compare", metavar="FILE", action="append", default=[], help="another system; repeats")
    add("--input-format", choices=tuple(BY_NAME), metavar="NAME",
        help=f"{', '.join(BY_NAME)}; default: by the content and the extension")
    add("--encoding", default="utf-8", metavar="NAME", help="default: utf-8")
    add("--ref-encoding", metavar="NAME", help="of the references and labels, if it differs")
    add("--ref-column", metavar="NAME", action="append",
        help="the column of references; repeats, to accept any of them")
    add("--hyp-column", metavar="PATTERN", action="append", default=[],
        help="a column of predictions, * matching anything; repeats")
    add("--id-column", metavar="NAME", action="append", default=[],
        help="the column that pairs rows; repeats, for a compound key")
    add("--labels", metavar="FILE", help="a table of metadata to join by id, for --by or --cluster")
    add("--missing", choices=get_args(Missing), default="error",
        help="for a reference with no prediction; default: error")
    add("--whole", action="store_true", help="score each file as one text, without line breaks")
    add("--regions", metavar="TYPE[,TYPE...]", action="append", default=[],
        help="keep only these types of region of PAGE-XML or ALTO")
    add("--wylie", choices=get_args(Wylie), help="convert this side from EWTS")
# fmt: on


def keywords(args: Namespace) -> dict[str, Any]:
    """For `Experiment.read`."""
    columns = pick(args, "ref_column", "hyp_column", "id_column", "labels")
    files = pick(args, "input_format", "encoding", "ref_encoding")
    return columns | files | pick(args, "missing", "whole", "regions", "wylie")


def inputs(args: Namespace) -> list[str]:
    """The files and folders that these flags read."""
    return list(filter(None, [args.predictions, args.references, *args.compare, args.labels]))
