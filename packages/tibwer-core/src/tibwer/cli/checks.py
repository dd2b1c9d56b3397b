"""What is refused before any slow work."""

import json
import os
import sys
from argparse import Namespace
from collections.abc import Iterator, Sequence
from pathlib import Path

from tibwer.cli.arguments import GROUPS
from tibwer.cli.flags.output import STDOUT
from tibwer.model import siblings
from tibwer.model.errors import warn
from tibwer.read.pages import page_files
from tibwer.read.text import STDIN
from tibwer.render.output import check_writable, is_replaced
from tibwer.render.sentences import sentence_format


def check_before_work(args: Namespace, argv: Sequence[str]) -> None:
    for name in (name for group in GROUPS for name in getattr(group, "NEED_STATISTICS", ())):
        if getattr(args, name):
            siblings.require(siblings.STATS, "--" + name.replace("_", "-"))
    if args.format in ("markdown", "latex"):
        siblings.require(siblings.STATS, f"--format {args.format}")
    if args.json and args.format != "text":
        raise ValueError(f"--json and --format {args.format} both choose the output; give one")
    if (args.fail_above or 0) > 2:
        warn(f"--fail-above {args.fail_above:g} is {args.fail_above:.0%}; write 15% as 0.15")
    if sys.stdin is None and STDIN in _named_inputs(args):
        raise ValueError("standard input is closed; name a file in place of -")
    _check_outputs(args)
    if args.json not in (None, STDOUT) and _could_be_input(args, argv) and _is_precious(args.json):
        raise ValueError(
            f"--json would replace {args.json}, which is not an earlier result; if it is an input, "
            f"put --json last, and to replace it, write --json={args.json}"
        )
    if args.per_sentence:
        sentence_format(args.per_sentence)
    if args.plot:
        siblings.stats.picture_format(args.plot)


def _could_be_input(args: Namespace, argv: Sequence[str]) -> bool:
    """The value of --json is optional, so the file after it may not have been meant as one."""
    if f"--json={args.json}" in argv:
        return False
    inputs, before = [args.predictions, args.references], argv[: argv.index("--json")]
    is_json = [name.lower().endswith(".json") for name in (args.json, *inputs) if name]
    return not (all(name in before for name in inputs) and is_json == [True, False, False])


def _is_precious(path: str) -> bool:
    """Whether writing would lose something that is neither empty nor an earlier result."""
    if not is_replaced(path) or not (content := Path(path).read_bytes().strip()):
        return False
    try:
        keys = json.loads(content).keys()
    except (ValueError, AttributeError, RecursionError):
        return True
    return not (keys >= {"metric", "micro", "macro"} or keys >= {"results", "comparisons"})


def _check_outputs(args: Namespace) -> None:
    outputs = {
        "--json": None if args.json == STDOUT else args.json,
        "--per-sentence": args.per_sentence,
        "--report": args.report,
        "--plot": args.plot,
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


def _named_inputs(args: Namespace) -> list[str]:
    named = [path for group in GROUPS if hasattr(group, "inputs") for path in group.inputs(args)]
    return list(filter(None, named))


def _inputs(args: Namespace) -> Iterator[str | int | Path]:
    for path in _named_inputs(args):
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
