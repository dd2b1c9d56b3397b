"""The command's flags."""

import argparse
from collections.abc import Sequence
from typing import NoReturn

from tibwer.alignment.backends import simd_path
from tibwer.cli.flags import explaining, output, reading, recordings, report, scoring, statistics
from tibwer.model.errors import spell_as_keyword
from tibwer.version import __version__

GROUPS = (reading, recordings, scoring, statistics, explaining, report, output)

# The keywords of the library whose flags are not simply their own names.
_FLAGS = {
    "n_iterations": "--iterations",
    "groups": "--cluster",
    "label_column": "--by or --cluster",
    "strict": "--metric wer-strict",
}

_USAGE = """tibwer PREDICTIONS REFERENCES [options]
       tibwer TABLE --ref-column NAME --hyp-column PATTERN [options]"""

_DESCRIPTION = """Error rates for Tibetan speech and text recognition.

examples:
  tibwer predictions.txt references.txt --metric cer,ser --show 5
  tibwer whisper.srt reference.srt
  tibwer pages/ volume.txt --locate --metric cer
  tibwer runs.csv --ref-column text --hyp-column 'step_*' --cluster speaker --summary
  tibwer new.txt references.txt --compare old.txt --analysis health,diff --report report.html"""


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise ValueError(f"{message}; see tibwer --help")


def parse_arguments(argv: Sequence[str] | None) -> argparse.Namespace:
    args = build_parser().parse_intermixed_args(argv)
    args.metric = list(dict.fromkeys(args.metric or ["ser"]))
    return args


def build_parser() -> argparse.ArgumentParser:
    parser = _Parser(
        prog="tibwer",
        usage=_USAGE,
        description=_DESCRIPTION,
        epilog="exit status: 0 scored, 1 a gate failed, 2 bad usage or input",
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,  # a new flag would break the abbreviations in users' scripts
    )
    version = f"tibwer {__version__} (SIMD: {simd_path()})"
    parser.add_argument("--version", action="version", version=version)
    for group in GROUPS:
        group.add_flags(parser.add_argument_group(group.TITLE).add_argument)
    return parser


def spell_as_flag(keyword: str, value: object) -> str:
    """An option of the library, as a user of the command would give it."""
    if keyword == "normalize" and isinstance(value, str):
        keyword = "preset"
    flag = _FLAGS.get(keyword, "--" + keyword.replace("_", "-"))
    if keyword not in _FLAGS and flag not in build_parser()._option_string_actions:
        return f"{spell_as_keyword(keyword, value)} (in Python)"
    return flag if value is None or value is True else f"{flag} {value}"
