"""Flags that say what counts as an error."""

from argparse import Namespace
from dataclasses import asdict
from typing import Any, get_args

from tibwer.alignment.backends import Backend
from tibwer.alignment.general.steps import Costs
from tibwer.cli.flags.values import Add, Once, at_least, names_among, pick
from tibwer.metrics.options import Detail
from tibwer.metrics.records import SHARED_SETTINGS, Metric, named_record
from tibwer.model.errors import warn
from tibwer.model.settings import EmptyReferences, TieBreak
from tibwer.text.markup import Markup
from tibwer.text.markup.equivalents import as_classes
from tibwer.text.normalizer import Normalization, Preset
from tibwer.text.steps import NO_STEPS

TITLE = "scoring"


# fmt: off
def add_flags(add: Add) -> None:
    add("--metric", type=names_among(get_args(Metric), "metric"), action="extend",
        metavar="NAME[,NAME...]",
        help=f"{', '.join(get_args(Metric))}; default: ser")
    add("--normalize", action="store_true", help="NFC, fold tsek bstar and sbrul shad, strip")
    add("--preset", choices=get_args(Preset), help="a named normalisation")
    add("--ignore", metavar="REGEX", action=Once, const="join the patterns with |",
        help="remove what matches, such as '<[^>]*>'")
    add("--split-visarga", action="store_true", help="ཿ ends a syllable, as in mantras")
    add("--split-han", action="store_true", help="each Chinese character is a unit")
    add("--markup", choices=[*get_args(Markup), "none"],
        help="the marks in the references; default: sclite for trn and STM, else none")
    add("--equivalents", metavar="FILE", action=Once, const="join the files",
        help="spellings that count as equal, a class on each line")
    add("--costs", choices=get_args(Costs), default="unit",
        help="sclite aligns with its 4, 3, 3; default: unit")
    add("--cap", type=float, metavar="RATE", help="limit each sentence's rate")
    add("--empty-references", choices=get_args(EmptyReferences), default="skip",
        help="default: skip")
    add("--tie-break", choices=get_args(TieBreak), default="insertion",
        help="which of two equally cheap edits to report; default: insertion")
    add("--detail", choices=get_args(Detail), default="full", help="rates leaves out S/I/D")
    add("--backend", choices=get_args(Backend), default="auto", help="all give the same edits")
    add("--workers", type=at_least(1), metavar="N", help="threads, or concurrent Gemini calls")
    add("--dictionary", metavar="FOLDER", help="botok's dictionary; default: the pinned one")
    add("--model", metavar="NAME", help="the BERT model or folder, or the Gemini model")
    add("--cache", metavar="FILE", help="keep segmentations, so that a rerun does not pay again")
# fmt: on


def keywords(args: Namespace) -> dict[str, Any]:
    """For `Experiment.read`."""
    options = pick(args, "backend", "tie_break", "workers", "detail", "empty_references", "cap")
    options |= pick(args, "costs") | {
        "equivalents": args.equivalents and as_classes(args.equivalents)
    }
    if args.markup:  # if not, the format of the references decides
        options["markup"] = None if args.markup == "none" else args.markup
    return options | {"normalize": _normalization(args)} | _segmenter_settings(args)


def _normalization(args: Namespace) -> Normalization:
    given = pick(args, "preset", "ignore", "split_visarga", "split_han")
    keys = {key: value for key, value in given.items() if value}
    if keys and not args.preset and not args.normalize:
        keys = asdict(NO_STEPS) | keys  # a step alone does nothing else
    if args.preset == "bdrc" and args.normalize:
        raise ValueError("--preset bdrc is a whole recipe; leave out --normalize")
    return keys or bool(args.normalize)


def _segmenter_settings(args: Namespace) -> dict[str, Any]:
    records = {record.name: record for record in map(named_record, [*args.metric, args.level])}
    settings = {key: value for key, value in pick(args, *SHARED_SETTINGS).items() if value}
    for key in settings:
        takers = [name for name, record in records.items() if key in record.shared]
        if not takers:
            warn(f"--{key} is not used by --metric {','.join(args.metric)}")
        if key == "model" and len(takers) > 1:
            raise ValueError(
                "--model cannot name both a BERT and a Gemini model; run them separately"
            )
    return settings
