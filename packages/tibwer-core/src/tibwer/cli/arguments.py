"""The command's flags."""

import argparse
import math
from collections.abc import Callable, Sequence
from typing import Any, NoReturn, get_args

from tibwer.alignment.backends import Backend, TieBreak, simd_path
from tibwer.metrics.pipeline import Detail
from tibwer.metrics.records import Level, Metric
from tibwer.model.settings import EmptyReferences
from tibwer.read.corpus import Wylie
from tibwer.read.formats import InputFormat
from tibwer.read.missing import Missing
from tibwer.text.normalizer import Preset
from tibwer.version import __version__

STDOUT = "-"

_USAGE = """tibwer PREDICTIONS REFERENCES [options]
       tibwer TABLE --ref-column NAME --hyp-column PATTERN [options]"""

_EPILOG = """examples:
  tibwer predictions.txt references.txt --metric cer,ser --show 5
  tibwer new.txt references.txt --compare old.txt --fail-if-worse
  tibwer results.csv --ref-column text --hyp-column 'step_*' --cluster speaker --by dialect
  tibwer ocr/ truth/ --metric cer --preset bdrc --cap 1 --missing empty

exit status: 0 scored, 1 a gate failed, 2 bad usage or input"""


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise ValueError(f"{message}; see tibwer --help")


class _Once(argparse.Action):
    """For a flag that users expect to repeat, whose first value would otherwise be lost."""

    def __call__(self, parser: Any, namespace: Any, value: Any, flag: str | None = None) -> None:
        if getattr(namespace, self.dest) not in (None, value):
            parser.error(f"{flag} cannot repeat: {self.const}")
        setattr(namespace, self.dest, value)


def parse_arguments(argv: Sequence[str] | None) -> argparse.Namespace:
    args = build_parser().parse_intermixed_args(argv)
    args.metric = list(dict.fromkeys(args.metric or ["ser"]))
    return args


def build_parser() -> argparse.ArgumentParser:
    parser = _Parser(
        prog="tibwer",
        usage=_USAGE,
        description="Error rates for Tibetan speech and text recognition.",
        epilog=_EPILOG,
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,  # a new flag would break the abbreviations in users' scripts
    )
    version = f"tibwer {__version__} (SIMD: {simd_path()})"
    parser.add_argument("--version", action="version", version=version)
    _reading(parser.add_argument_group("reading").add_argument)
    _scoring(parser.add_argument_group("scoring").add_argument)
    _words(parser.add_argument_group("words (need tibwer-segment)").add_argument)
    _statistics(parser.add_argument_group("statistics (need tibwer-stats)").add_argument)
    _output(parser.add_argument_group("output and gates").add_argument)
    return parser


Add = Callable[..., object]


# fmt: off
def _reading(add: Add) -> None:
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


def _scoring(add: Add) -> None:
    add("--metric", type=_metrics, action="extend", metavar="NAME[,NAME...]",
        help=f"{', '.join(get_args(Metric))}; default: ser")
    add("--normalize", action="store_true", help="NFC, fold tsek bstar and sbrul shad, strip")
    add("--preset", choices=get_args(Preset), help="a named normalisation")
    add("--ignore", metavar="REGEX", action=_Once, const="join the patterns with |",
        help="remove what matches, such as '<[^>]*>'")
    add("--cap", type=float, metavar="RATE", help="limit each sentence's rate")
    add("--empty-references", choices=get_args(EmptyReferences), default="skip",
        help="default: skip")
    add("--tie-break", choices=get_args(TieBreak), default="insertion",
        help="which of two equally cheap edits to report; default: insertion")
    add("--detail", choices=get_args(Detail), default="full", help="rates leaves out S/I/D")
    add("--backend", choices=get_args(Backend), default="auto", help="all give the same edits")
    add("--workers", type=_at_least(1), metavar="N", help="threads, or concurrent Gemini calls")


def _words(add: Add) -> None:
    add("--dictionary", metavar="FOLDER", help="botok's dictionary; default: the pinned one")
    add("--model", metavar="NAME", help="the BERT model or folder, or the Gemini model")
    add("--cache", metavar="FILE", help="keep segmentations, so that a rerun does not pay again")


def _statistics(add: Add) -> None:
    add("--ci", action="store_true", help="a 95%% bootstrap interval")
    add("--statistic", choices=("macro", "micro"), default="macro",
        help="the rate to rank and test; default: macro")
    add("--iterations", type=_at_least(1), default=10000, metavar="N", help="default: 10000")
    add("--seed", type=_at_least(0), default=42, metavar="N", help="default: 42")
    add("--cluster", metavar="COLUMN", action=_Once, const="name the coarser column",
        help="resample whole speakers, recordings or books")
    add("--by", metavar="COLUMN", action=_Once, const="run once for each column",
        help="break the rate down by this column")
    add("--profile", action="store_true", help="what kinds of error were made")
    add("--level", choices=get_args(Level), default="char", help="of --profile; default: char")
    add("--vocabulary", metavar="FILE",
        help="attested units for --profile: a file, - for the references' own, or standard")
    add("--report", metavar="FILE", help="write one HTML page with the ranking and the errors")


def _output(add: Add) -> None:
    add("--format", choices=("text", "markdown", "csv", "latex"), default="text",
        help="default: text")
    add("--json", metavar="FILE", nargs="?", const=STDOUT, help="JSON instead; default: to stdout")
    add("--show", type=_at_least(0), default=0, metavar="N", help="print the N worst sentences")
    add("--per-sentence", metavar="FILE", help="write ids, texts and counts as .csv or .jsonl")
    add("--fail-above", type=_rate, metavar="RATE", help="exit 1 if a micro rate is above this")
    add("--fail-if-worse", action="store_true",
        help="exit 1 if the first system is significantly worse than another")
# fmt: on


def _metrics(text: str) -> list[str]:
    names = [name.strip().lower() for name in text.split(",")]
    for name in names:
        if name not in get_args(Metric):
            known = ", ".join(get_args(Metric))
            raise argparse.ArgumentTypeError(f"unknown metric {name!r} (choose from {known})")
    return names


def _at_least(minimum: int) -> Callable[[str], int]:
    def parse(text: str) -> int:
        if not text.isdecimal() or int(text) < minimum:
            raise argparse.ArgumentTypeError(f"{text!r} is not a whole number of {minimum} or more")
        return int(text)

    return parse


def _rate(text: str) -> float:
    try:
        if 0 <= float(text) < math.inf:
            return float(text)
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(f"{text!r} is not a rate; write 15% as 0.15")
