"""The process around a run: its warnings, errors and exit status."""

import errno
import io
import sys
import warnings
from collections.abc import Sequence
from contextlib import redirect_stdout

from tibwer.cli.arguments import parse_arguments, spell_as_flag
from tibwer.cli.checks import check_before_work
from tibwer.cli.run import run
from tibwer.cli.streams import Stream
from tibwer.model.errors import SPELLING, ScoringWarning
from tibwer.model.escaping import visible

SCORED, GATE_FAILED, BAD_INPUT = 0, 1, 2
INTERRUPTED, PIPE_CLOSED = 130, 141  # as a shell reports those signals

_REMEDIES = {errno.ENOSPC: "make room", errno.EDQUOT: "make room", errno.EBADF: "redirect it"}


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command, and return its exit status."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    out = Stream(sys.stdout, "standard output", essential=True)
    err = Stream(sys.stderr, "standard error", essential=False)
    spelling = SPELLING.set(spell_as_flag)
    try:
        with warnings.catch_warnings():
            _report_warnings(err)
            return _score(sys.argv[1:] if argv is None else argv, out, err)
    except KeyboardInterrupt:
        return INTERRUPTED
    except BrokenPipeError:
        return PIPE_CLOSED
    except OSError as error:
        remedy = _REMEDIES.get(error.errno or 0, "check the path")
        known = error.filename and error.strerror
        _say(err, "error", f"{error.filename}: {error.strerror}; {remedy}" if known else error)
    except (ValueError, ImportError, RuntimeError, MemoryError) as error:
        _say(err, "error", str(error) or "out of memory; score fewer or shorter texts at once")
    finally:
        SPELLING.reset(spelling)
    return BAD_INPUT


def _score(argv: Sequence[str], out: Stream, err: Stream) -> int:
    try:
        with redirect_stdout(io.StringIO()) as answer:
            args = parse_arguments(argv)
    except SystemExit:  # --help or --version
        out.write(answer.getvalue())
        raise
    check_before_work(args, argv)
    failures = run(args, out, err)
    for failure in failures:
        _say(err, "gate failed", failure)
    return GATE_FAILED if failures else SCORED


def _report_warnings(err: Stream) -> None:
    """Each distinct warning once, on one line."""
    seen = set()

    def show(message: Warning | str, *details: object, **more: object) -> None:
        if str(message) not in seen:
            seen.add(str(message))
            _say(err, "warning", message)

    warnings.simplefilter("always", ScoringWarning)
    warnings.showwarning = show


def _say(err: Stream, kind: str, message: object) -> None:
    err.write(f"tibwer: {kind}: {visible(str(message))}\n")
