"""Flags that explain the errors."""

from argparse import Namespace
from collections.abc import Callable
from typing import Any, get_args

from tibwer.cli.flags.values import Add, Once, names
from tibwer.experiment.experiment import Experiment
from tibwer.metrics.records import Level
from tibwer.model import siblings
from tibwer.model.errors import warn
from tibwer.read.text import read_lines

TITLE = "explaining errors (needs tibwer-stats)"
NEED_STATISTICS = ("analysis", "terms", "profile")

_BUILT_IN_VOCABULARIES = ("-", "standard")


# fmt: off
def add_flags(add: Add) -> None:
    add("--analysis", type=names, action="extend", default=[], metavar="NAME[,NAME...]",
        help="diff, audit, units, terms or health, under the first metric")
    add("--terms", metavar="FILE", action=Once, const="join the lists in one file",
        help="names and terms for --analysis terms, one on each line")
    add("--profile", action="store_true", help="what kinds of error were made")
    add("--level", choices=get_args(Level), default="char", help="of --profile; default: char")
    add("--vocabulary", metavar="FILE",
        help="attested units for --profile: a file, - for the references' own, or standard")
# fmt: on


def keywords(args: Namespace, experiment: Experiment) -> dict[str, Any]:
    """For `Experiment.findings`."""
    asked = {"analysis": args.analysis, "profile": args.level if args.profile else None}
    if args.terms:
        asked["terms"] = read_lines(args.terms, args.encoding)
    if args.vocabulary and args.profile and args.level == "syllable":
        asked["vocabulary"] = _vocabulary(args, experiment)
    elif args.vocabulary:
        warn("--vocabulary is used only with --profile --level syllable")
    return asked


def inputs(args: Namespace) -> list[str | None]:
    """The files that these flags read."""
    return [args.terms, None if args.vocabulary in _BUILT_IN_VOCABULARIES else args.vocabulary]


def _vocabulary(args: Namespace, experiment: Experiment) -> set[str] | Callable[[str], bool]:
    if args.vocabulary == "standard":
        siblings.require(siblings.SEGMENT, "--vocabulary standard")
        return siblings.segment.is_standard_syllable
    texts = experiment.corpus.references
    if args.vocabulary != "-":
        texts = read_lines(args.vocabulary, args.encoding)
    if not (units := set(experiment.scorer("ser").tokens(texts).units)):
        raise ValueError(f"--vocabulary {args.vocabulary} holds no units; list one on each line")
    return units
