"""Refusing, before any slow work, an output that cannot be written or would destroy a file."""

import json
import os
import sys
from argparse import Namespace
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from tibwer.cli.flags import STDOUT, named_files, written_files
from tibwer.model import siblings
from tibwer.model.writing import check_writable, is_replaced
from tibwer.read.corpus import Corpus
from tibwer.read.folders import files_read_in
from tibwer.read.source import STDIN
from tibwer.render.media import media_sources
from tibwer.render.sentences import sentence_format


def check_outputs(args: Namespace, argv: Sequence[str]) -> None:
    """Raise unless every output can be written, and is neither an input nor another output."""
    outputs = written_files(args)
    _spare_inputs(args, _inputs(args))
    taken: dict[object, str] = {}
    for flag, path in outputs.items():
        if path == STDOUT:
            raise ValueError(f"{flag} needs a file name, not {STDOUT}")
        if (other := taken.setdefault(_identity(path), flag)) != flag:
            raise ValueError(f"{flag} {path} would overwrite {other}; choose another name")
        check_writable(path)
    if "--json" in outputs and _could_be_input(args, argv) and _is_precious(args.json):
        raise ValueError(
            f"--json would replace {args.json}, which is not an earlier result; if it is an input, "
            f"put --json last, and to replace it, write --json={args.json}"
        )
    for path in filter(None, (args.per_sentence, args.export)):
        sentence_format(path)
    if args.plot:
        siblings.stats.picture_format(args.plot)


def spare_media(args: Namespace, corpus: Corpus) -> None:
    """Raise if an output is the sound or image of some row."""
    sources = list(dict.fromkeys(media_sources(corpus, args.media)))
    folder = os.path.dirname(args.report or "")  # a report also looks beside itself
    _spare_inputs(args, [*sources, *(os.path.join(folder, path) for path in sources)])


def _spare_inputs(args: Namespace, inputs: Iterable[str | int | Path]) -> None:
    """Raise if an output is one of these files, under whatever name."""
    outputs = {_identity(path): f"{flag} {path}" for flag, path in written_files(args).items()}
    for path in inputs:
        if os.path.exists(path) and (output := outputs.get(_identity(path))):
            raise ValueError(f"{output} would overwrite an input; choose another name")


def _inputs(args: Namespace) -> Iterator[str | int | Path]:
    dictionary = "--dictionary", os.environ.get("TIBWER_DICTIONARY", "")
    for flag, path in [*named_files(args, "input"), dictionary]:
        if path == STDIN and flag != "--vocabulary":
            yield 0 if sys.stdin is None else sys.stdin.fileno()  # a shell may open it on a file
        elif not os.path.isdir(path):
            yield path
        elif flag.startswith("--") and flag != "--compare":
            yield from Path(path).rglob("*")
        else:
            yield from files_read_in(path)


def _identity(path: str | int | Path) -> object:
    """Return a value that is the same for every name of one file, links included."""
    if isinstance(path, int) or os.path.exists(path):
        status = os.stat(path)
        return (status.st_dev, status.st_ino) if status.st_ino else path
    return Path(path).resolve()


def _could_be_input(args: Namespace, argv: Sequence[str]) -> bool:
    """Tell whether the file after --json may be an input, as that flag's value is optional."""
    if f"--json={args.json}" in argv:
        return False
    inputs, before = args.files, argv[: argv.index("--json")]
    is_json = [name.lower().endswith(".json") for name in (args.json, *inputs) if name]
    return not (
        all(name in before for name in inputs)
        and len(inputs) > 1
        and is_json[0]
        and not any(is_json[1:])
    )


def _is_precious(path: str) -> bool:
    """Tell whether writing would lose something that is neither empty nor an earlier result."""
    if not is_replaced(path) or not (content := Path(path).read_bytes().strip()):
        return False
    try:
        keys = json.loads(content).keys()
    except (ValueError, AttributeError, RecursionError):
        return True
    return not (keys >= {"metric", "micro", "macro"} or keys >= {"results", "comparisons"})
