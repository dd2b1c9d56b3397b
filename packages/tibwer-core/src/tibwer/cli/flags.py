"""The command's flags, in one table.

Each flag states what kind of value it takes. That is how the command knows every file that it reads
or writes, and so can refuse an output that would replace an input.
"""

import argparse
import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import pairwise
from typing import Any, Literal, NamedTuple, NoReturn, get_args

from tibwer.alignment.aligner import Backend, simd_path
from tibwer.alignment.oracle import Costs
from tibwer.model.errors import spell_as_keyword
from tibwer.model.settings import EmptyReferences, TieBreak
from tibwer.read.formats import BY_NAME
from tibwer.read.options import Missing, Split, Wylie
from tibwer.scoring.metrics import Level, Metric
from tibwer.scoring.options import Detail
from tibwer.text.markup import Markup
from tibwer.text.normalize import Preset
from tibwer.version import __version__

STDOUT = "-"

Role = Literal["input", "output", "setting"]


class Value(NamedTuple):
    """What follows a flag: whether it names a file, and the keywords that tell argparse of it."""

    role: Role
    parsing: dict[str, Any]


class Flag(NamedTuple):
    name: str
    value: Value
    help: str

    @property
    def keyword(self) -> str:
        """The name under which its value is parsed, and passed to the library."""
        return self.value.parsing.get("dest") or self.name.lstrip("-").replace("-", "_")


class _Once(argparse.Action):
    """Refuses a second, different value, since the first would be lost without a word."""

    def __call__(self, parser: Any, namespace: Any, value: Any, flag: str | None = None) -> None:
        if getattr(namespace, self.dest) not in (None, value):
            parser.error(f"{flag} cannot repeat: {self.const}")
        setattr(namespace, self.dest, value)


def _once(remedy: str) -> dict[str, Any]:
    return {"action": _Once, "const": remedy}


def _reads(metavar: str = "FILE", **parsing: Any) -> Value:
    return Value("input", {"metavar": metavar, **parsing})


def _writes(**parsing: Any) -> Value:
    return Value("output", {"metavar": "FILE", **(parsing or _once("run once for each file"))})


def _setting(metavar: str, **parsing: Any) -> Value:
    return Value("setting", {"metavar": metavar, **parsing})


def _choice(choices: Iterable[str], **parsing: Any) -> Value:
    return Value("setting", {"choices": tuple(choices), **parsing})


def _whole(least: int, **parsing: Any) -> Value:
    def parse(text: str) -> int:
        if not text.isdecimal() or int(text) < least:
            raise argparse.ArgumentTypeError(f"{text!r} is not a whole number of {least} or more")
        return int(text)

    return _setting("N", type=parse, **parsing)


def _list(parse: Callable[[str], list[str]]) -> Value:
    return _setting("NAME[,NAME...]", type=parse, action="extend")


def _names(text: str) -> list[str]:
    return [name.strip().lower() for name in text.split(",")]


def _metrics(text: str) -> list[str]:
    for name in _names(text):
        if name not in get_args(Metric):
            known = ", ".join(get_args(Metric))
            raise argparse.ArgumentTypeError(f"unknown metric {name!r} (choose from {known})")
    return _names(text)


def _rate(percentages_from: float = 2) -> Value:
    def parse(text: str) -> float:
        try:
            rate = float(text.removesuffix("%")) / (100 if text.endswith("%") else 1)
        except ValueError:
            rate = math.nan
        if not 0 <= rate < math.inf:
            raise argparse.ArgumentTypeError(f"{text!r} is not a rate; write 0.15 or 15%")
        if rate >= percentages_from and not text.endswith("%"):
            both = f"write {rate:g}% or {rate / 100:g}, or if you mean it, {rate * 100:g}%"
            raise argparse.ArgumentTypeError(f"{text} would be {rate * 100:g}%; {both}")
        return rate

    return _setting("RATE", type=parse)


def _renaming(text: str) -> tuple[str, str]:
    old, _, new = text.rpartition("=")
    if not (old and new):
        raise argparse.ArgumentTypeError(f"{text!r} is not of the form OLD=NEW")
    return old, new


def _edges(text: str) -> list[float]:
    try:
        edges = list(map(float, text.split(",")))
        if all(low < high for low, high in pairwise(edges)):
            return edges
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(f"{text!r} is not a list of rising numbers, such as 20,40")


_SWITCH = Value("setting", {"action": "store_true", "default": None})

# fmt: off
FILES = (
    Flag("files", _reads(nargs="+"),
         "the predictions of each system, then the references: files, folders, or - for stdin. "
         "A table or a folder that holds both stands alone"),
    Flag("--compare", _reads(action="append"), "another system, as a baseline; repeats"),
)
READING = (
    Flag("--input-format", _choice(BY_NAME, metavar="NAME"),
         f"{', '.join(BY_NAME)}; default: by the content and the extension"),
    Flag("--encoding", _setting("NAME"), "default: utf-8"),
    Flag("--ref-encoding", _setting("NAME"), "of the references and labels, if it differs"),
    Flag("--ref-column", _setting("NAME", action="append"),
         "the column of references; repeats, to accept any of them"),
    Flag("--hyp-column", _setting("PATTERN", action="append"),
         "a column of predictions, * matching anything; repeats"),
    Flag("--id-column", _setting("NAME", action="append"),
         "the column that pairs rows; repeats, for a compound key"),
    Flag("--labels", _reads(), "a table of metadata to join by id, for --by or --cluster"),
    Flag("--missing", _choice(get_args(Missing)),
         "for a reference with no prediction; default: error"),
    Flag("--trust-order", _SWITCH, "score the rows as paired, even if they seem out of step"),
    Flag("--whole", _SWITCH, "score each file as one text, without line breaks"),
    Flag("--regions", _setting("TYPE[,TYPE...]", action="append"),
         "keep only these types of region of PAGE-XML or ALTO, or these tiers of ELAN"),
    Flag("--wylie", _choice(get_args(Wylie)),
         "convert this side from EWTS; default: a side in Wylie opposite one in Tibetan script"),
    Flag("--split", _choice(get_args(Split)),
         "cut each prediction like its references, by aligning or by the clock, or cut the "
         "reference like the prediction; default: text, if a file has times"),
    Flag("--locate", _SWITCH, "find each page in the references: an e-text, or a folder of them"),
    Flag("--consensus", _SWITCH,
         "have no references: every file or column is a system, and their vote stands in"),
    Flag("--corrections", _reads(**_once("join the files")),
         "mend the references by the CSV that the audit or the report saved"),
    Flag("--name", _setting("OLD=NEW", type=_renaming, action="append"),
         "rename a system; repeats"),
)
UNITS = (
    Flag("--metric", _list(_metrics), f"{', '.join(get_args(Metric))}; default: ser"),
    Flag("--normalize", _SWITCH, "NFC, fold tsek bstar and sbrul shad, strip"),
    Flag("--preset", _choice(get_args(Preset)), "a named normalisation"),
    Flag("--ignore", _setting("REGEX", **_once("join the patterns with |")),
         "remove what matches, such as '<[^>]*>'"),
    Flag("--split-visarga", _SWITCH, "ཿ ends a syllable, as in mantras"),
    Flag("--split-han", _SWITCH, "each Chinese character is a unit"),
)
SCORING = (
    Flag("--markup", _choice([*get_args(Markup), "none"]),
         "the marks in the references; default: as their format or page marks show"),
    Flag("--equivalents", _reads(**_once("join the files")),
         "spellings that count as equal, a class on each line, or the built-in list particles"),
    Flag("--costs", _choice(get_args(Costs)), "sclite aligns with its 4, 3, 3; default: unit"),
    Flag("--cap", _rate(10), "limit each sentence's rate"),
    Flag("--empty-references", _choice(get_args(EmptyReferences)),
         "default: skip, but count where tibwer cuts the texts"),
    Flag("--tie-break", _choice(get_args(TieBreak)),
         "which of two equally cheap edits to report; default: insertion"),
    Flag("--detail", _choice(get_args(Detail)), "rates leaves out S/I/D"),
    Flag("--backend", _choice(get_args(Backend)), "all give the same edits"),
    Flag("--workers", _whole(1), "threads, or concurrent Gemini calls"),
    Flag("--dictionary", _reads("FOLDER"), "botok's dictionary; default: the pinned one"),
    Flag("--model", _reads("NAME"), "the BERT model or folder, or the Gemini model"),
    Flag("--cache", _writes(), "keep segmentations, so that a rerun does not pay again"),
)
STATISTICS = (
    Flag("--ci", _SWITCH, "a 95%% interval"),
    Flag("--statistic", _choice(["macro", "micro"]), "the rate to rank and test; default: micro"),
    Flag("--interval", _choice(["auto", "percentile", "bca", "jackknife"]),
         "default: the jackknife with --cluster, otherwise the percentile bootstrap"),
    Flag("--iterations", _whole(1, dest="n_iterations"), "default: 10000"),
    Flag("--seed", _whole(0), "default: 42"),
    Flag("--cluster", _setting("COLUMN", **_once("name the coarser column")),
         "resample whole speakers, recordings or books"),
    Flag("--by", _setting("COLUMN", **_once("run once for each column")),
         "rates and tests within each value of this column, or of length"),
    Flag("--bins", _setting("N[,N]", type=_edges, **_once("list all edges, as in 20,40")),
         "cut a numeric --by after each of these values"),
    Flag("--quantiles", _whole(2), "cut a numeric --by in N equal shares"),
    Flag("--baseline", _setting("NAME", **_once("run once for each baseline")),
         "test each system against this one only"),
    Flag("--summary", _SWITCH, "one table for a paper, in place of the others"),
)
EXPLAINING = (
    Flag("--analysis", _list(_names), "diff, audit, units, terms or health, by the first metric"),
    Flag("--terms", _reads(**_once("join the lists in one file")),
         "names and terms for --analysis terms, one on each line"),
    Flag("--profile", _SWITCH, "what kinds of error were made"),
    Flag("--level", _choice(get_args(Level)), "of --profile; default: char"),
    Flag("--vocabulary", _reads(),
         "attested units for --profile: a file, - for the references' own, or standard"),
    Flag("--plot", _writes(), "draw the rates and their intervals as .pdf, .svg or .png"),
    Flag("--report", _writes(), "write one HTML page with the ranking and the errors"),
    Flag("--fail-if-worse", _SWITCH,
         "exit 1 if the first system is significantly worse than another"),
)
OUTPUT = (
    Flag("--format", _choice(["text", "markdown", "csv", "latex"], default="text"),
         "default: text"),
    Flag("--json", _writes(nargs="?", const=STDOUT), "JSON instead; default: to stdout"),
    Flag("--show", _whole(0), "print the N worst sentences, or what a consensus disputes"),
    Flag("--per-sentence", _writes(), "write ids, texts and counts as .csv or .jsonl"),
    Flag("--export", _writes(), "write the references as training pairs, for NeMo or datasets"),
    Flag("--max-rate", _rate(), "export only the rows whose rate is at most this"),
    Flag("--media", _reads("SOURCE"),
         "each sentence's audio or page: a column of paths or http(s) addresses, a template "
         "such as 'clips/{id}.wav', or one recording"),
    Flag("--fail-above", _rate(), "exit 1 if a micro rate is above this, as 0.15 or 15%%"),
)
# fmt: on

_GROUPS = {
    "reading files": FILES + READING,
    "scoring": UNITS + SCORING,
    "comparing systems and explaining errors (needs tibwer-stats)": STATISTICS + EXPLAINING,
    "output": OUTPUT,
}
FLAGS = tuple(flag for group in _GROUPS.values() for flag in group)

_USAGE = """tibwer PREDICTIONS [PREDICTIONS ...] REFERENCES [options]
       tibwer TABLE --ref-column NAME --hyp-column PATTERN [options]"""

_DESCRIPTION = """Error rates for Tibetan speech and text recognition.

examples:
  tibwer predictions.txt references.txt --metric cer,ser --show 5
  tibwer whisper.srt reference.srt
  tibwer pages/ volume.txt --locate --metric cer --preset ocr
  tibwer first.txt second.txt third.txt --consensus --export labels.jsonl --max-rate 10%
  tibwer runs.csv --ref-column text --hyp-column 'step_*' --cluster speaker --summary
  tibwer new.txt references.txt --compare old.txt --analysis health,diff --report report.html"""


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise ValueError(f"{message}; see tibwer --help")


def build_parser() -> argparse.ArgumentParser:
    parser = _Parser(
        prog="tibwer",
        usage=_USAGE,
        description=_DESCRIPTION,
        epilog="exit status: 0 scored, 1 a gate failed, 2 bad usage or input",
        # Asking for the terminal's width would import shutil on every run.
        formatter_class=partial(argparse.RawDescriptionHelpFormatter, width=79),
        allow_abbrev=False,  # a new flag would break the abbreviations in users' scripts
    )
    version = f"tibwer {__version__} (SIMD: {simd_path()})"
    parser.add_argument("--version", action="version", version=version)
    for title, flags in _GROUPS.items():
        group = parser.add_argument_group(title)
        for flag in flags:
            group.add_argument(flag.name, help=flag.help, **flag.value.parsing)
    return parser


def given(args: argparse.Namespace, flags: Sequence[Flag]) -> dict[str, Any]:
    """Return the values of those flags that the user gave, by keyword.

    The library has the defaults.
    """
    values = {flag.keyword: getattr(args, flag.keyword) for flag in flags}
    return {keyword: value for keyword, value in values.items() if value is not None}


def named_files(args: argparse.Namespace, role: Role) -> Iterator[tuple[str, str]]:
    """Yield each flag of this role that was given, with each of its values."""
    for flag in FLAGS:
        if flag.value.role == role and (value := getattr(args, flag.keyword)) is not None:
            yield from ((flag.name, each) for each in ([value] if type(value) is str else value))


def written_files(args: argparse.Namespace) -> dict[str, str]:
    """Return the file that each flag of output names."""
    return dict(each for each in named_files(args, "output") if each != ("--json", STDOUT))


# The keywords of the library that no flag has for its own.
_OTHER_KEYWORDS = {
    "groups": "--cluster",
    "label_column": "--by, --cluster or --media",
    "strict": "--metric wer-strict",
}


def spell_as_flag(keyword: str, value: object) -> str:
    """Spell an option of the library as a user of the command would give it."""
    if keyword == "normalize" and isinstance(value, str):
        keyword = "preset"
    names = {flag.keyword: flag.name for flag in FLAGS} | _OTHER_KEYWORDS
    if keyword not in names:
        return f"{spell_as_keyword(keyword, value)} (in Python)"
    if value is None or value is True:
        return names[keyword]
    return f'{names[keyword]} "{value}"' if " " in str(value) else f"{names[keyword]} {value}"
