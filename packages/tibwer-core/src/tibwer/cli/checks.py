"""What is refused before any slow work."""

import os
import sys
from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path

from tibwer.cli.arguments import STDOUT
from tibwer.cli.run import BUILT_IN_VOCABULARIES, SEGMENTER_FLAGS
from tibwer.model import siblings
from tibwer.model.errors import warn
from tibwer.read.formats import format_of
from tibwer.read.pages import page_files
from tibwer.read.text import STDIN
from tibwer.render.output import check_writable

_NEED_STATISTICS = ("ci", "cluster", "by", "profile", "report", "fail_if_worse")
_SENTENCE_FORMATS = ("csv", "tsv", "jsonl")


def check_before_work(args: Namespace) -> None:
    wanted = ["--" + name.replace("_", "-") for name in _NEED_STATISTICS if getattr(args, name)]
    if args.format in ("markdown", "latex"):
        wanted.append(f"--format {args.format}")
    if wanted:
        siblings.require("rank", needed_for=wanted[0])
    if args.json and args.format != "text":
        raise ValueError(f"--json and --format {args.format} both choose the output; give one")
    if args.model and {"bert", "gemini"} <= {*args.metric, args.level}:
        raise ValueError("--model cannot name both a BERT and a Gemini model; run them separately")
    if args.vocabulary and (not args.profile or args.level != "syllable"):
        warn("--vocabulary is used only with --profile --level syllable")
    used = {flag for name in (*args.metric, args.level) for flag in SEGMENTER_FLAGS.get(name, ())}
    for flag in ("dictionary", "model", "cache"):
        if getattr(args, flag) and flag not in used:
            warn(f"--{flag} is not used by --metric {','.join(args.metric)}")
    if (args.fail_above or 0) > 2:
        warn(f"--fail-above {args.fail_above:g} is {args.fail_above:.0%}; write 15% as 0.15")
    _check_outputs(args)
    extension = Path(args.per_sentence or "").suffix
    if extension not in ("", ".txt") and format_of(args.per_sentence) not in _SENTENCE_FORMATS:
        raise ValueError(f"--per-sentence cannot write {extension}; name a .csv, .tsv or .jsonl")


def _check_outputs(args: Namespace) -> None:
    outputs = {
        "--json": None if args.json == STDOUT else args.json,
        "--per-sentence": args.per_sentence,
        "--report": args.report,
        "--cache": args.cache,
    }
    named = {flag: path for flag, path in outputs.items() if path is not None}
    taken = dict.fromkeys(map(_identity, _inputs(args)), "an input") if named else {}
    for flag, path in named.items():
        if path == STDOUT:
            raise ValueError(f"{flag} needs a file name, not {STDOUT}")
        if (other := taken.setdefault(_identity(path), flag)) != flag:
            raise ValueError(f"{flag} {path} would overwrite {other}; choose another name")
        check_writable(path)


def _inputs(args: Namespace) -> Iterator[str | int | Path]:
    vocabulary = None if args.vocabulary in BUILT_IN_VOCABULARIES else args.vocabulary
    for path in filter(None, [args.predictions, args.references, *args.compare, vocabulary]):
        if path == STDIN:
            yield sys.stdin.fileno()  # which the shell may have opened on a file
        elif os.path.isdir(path):
            yield from page_files(path)
        else:
            yield path
    if args.dictionary:
        yield from Path(args.dictionary).rglob("*")


def _identity(path: str | int | Path) -> object:
    """The same for every name of one file, links included."""
    if isinstance(path, int) or os.path.exists(path):
        status = os.stat(path)
        return status.st_dev, status.st_ino
    return Path(path).resolve()
