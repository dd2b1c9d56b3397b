"""The process around a run: its streams, warnings and exit status."""

import io
import os
import sys
import warnings
from collections.abc import Sequence

from tibwer.cli.arguments import parse_arguments
from tibwer.cli.checks import check_before_work
from tibwer.cli.gates import failed_gates
from tibwer.cli.outputs import write_outputs
from tibwer.cli.run import run
from tibwer.model.errors import SPELLING, ScoringWarning
from tibwer.model.escaping import visible

SCORED, GATE_FAILED, BAD_INPUT = 0, 1, 2
INTERRUPTED, PIPE_CLOSED = 130, 141  # as a shell reports those signals

# The keywords whose flags are not simply their own names.
_FLAGS = {
    "n_iterations": "--iterations",
    "groups": "--cluster",
    "label_column": "--by or --cluster",
    "strict": "--metric wer-strict",
}


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command, and return its exit status."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    spelling = SPELLING.set(_flag)
    try:
        with warnings.catch_warnings():
            _report_warnings()
            return _score(argv)
    except KeyboardInterrupt:
        return INTERRUPTED
    except BrokenPipeError:
        # Python flushes once more on exit, and would complain then.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return PIPE_CLOSED
    except OSError as error:
        known = error.filename and error.strerror
        _say("error", f"{error.filename}: {error.strerror}; check the path" if known else error)
    except (ValueError, ImportError, RuntimeError, MemoryError) as error:
        _say("error", str(error) or "out of memory; score fewer or shorter texts at once")
    finally:
        SPELLING.reset(spelling)
    return BAD_INPUT


def _score(argv: Sequence[str] | None) -> int:
    args = parse_arguments(argv)
    check_before_work(args)
    experiment = run(args)
    failures = failed_gates(args, experiment)
    write_outputs(args, experiment)
    sys.stdout.flush()
    for failure in failures:
        _say("gate failed", failure)
    return GATE_FAILED if failures else SCORED


def _report_warnings() -> None:
    """Each distinct warning once, on one line."""
    seen = set()

    def show(message: Warning | str, *details: object, **more: object) -> None:
        if str(message) not in seen:
            seen.add(str(message))
            _say("warning", message)

    warnings.simplefilter("always", ScoringWarning)
    warnings.showwarning = show


def _flag(keyword: str, value: object) -> str:
    flag = _FLAGS.get(keyword, "--" + keyword.replace("_", "-"))
    return flag if value is None or value is True else f"{flag} {value}"


def _say(kind: str, message: object) -> None:
    print(f"tibwer: {kind}: {visible(str(message))}", file=sys.stderr)
