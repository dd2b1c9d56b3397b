"""Running the command: from the flags to an `Experiment`, and on to files, streams and a status."""

import errno
import io
import os
import sys
import warnings
from argparse import Namespace
from collections.abc import Callable, Sequence
from contextlib import redirect_stdout, suppress
from dataclasses import asdict
from typing import Any, NamedTuple, TextIO

from tibwer.cli import flags
from tibwer.cli.flags import STDOUT, given
from tibwer.cli.outputs import check_outputs, spare_inputs
from tibwer.experiment.experiment import Experiment
from tibwer.model import siblings
from tibwer.model.errors import SPELLING, ScoringWarning, warn
from tibwer.model.escaping import visible
from tibwer.model.writing import write_atomically
from tibwer.read.media import media_labels, media_sources
from tibwer.read.source import read_list
from tibwer.render.findings import format_findings, format_profiles
from tibwer.render.sentences import write_sentences
from tibwer.render.worst import format_worst
from tibwer.scoring.metrics import SHARED_SETTINGS, named_record
from tibwer.text.normalize import NO_STEPS, Normalization

SCORED, GATE_FAILED, BAD_INPUT = 0, 1, 2
INTERRUPTED, PIPE_CLOSED = 130, 141  # as a shell reports those signals

_REMEDIES = {errno.ENOSPC: "make room", errno.EDQUOT: "make room", errno.EBADF: "redirect it"}


class Stream(NamedTuple):
    """A standard stream, which may be closed or full."""

    file: TextIO | None
    """None if it was closed when the process began."""
    name: str
    essential: bool
    """Whether losing it fails the run. Warnings that cannot be written have nowhere to say so."""

    @property
    def has_color(self) -> bool:
        wanted = not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
        return wanted and self.file is not None and self.file.isatty()

    def write(self, text: str) -> None:
        try:
            if self.file is None:
                raise OSError(errno.EBADF, "it is closed")
            self.file.write(text)
            self.file.flush()
        except OSError as error:
            # Python flushes once more on exit, and would complain then.
            with suppress(io.UnsupportedOperation):
                if self.file is not None:
                    os.dup2(os.open(os.devnull, os.O_WRONLY), self.file.fileno())
            if self.essential:
                raise type(error)(error.errno, error.strerror, self.name) from None

    def say(self, kind: str, message: object) -> None:
        self.write(f"tibwer: {kind}: {visible(str(message))}\n")


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command, and return its exit status."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    out = Stream(sys.stdout, "standard output", essential=True)
    err = Stream(sys.stderr, "standard error", essential=False)
    spelling = SPELLING.set(flags.spell_as_flag)
    try:
        with warnings.catch_warnings():
            _report_warnings(err)
            failures = _run(_parse(sys.argv[1:] if argv is None else argv, out), out, err)
        for failure in failures:
            err.say("gate failed", failure)
        return GATE_FAILED if failures else SCORED
    except KeyboardInterrupt:
        return INTERRUPTED
    except BrokenPipeError:
        return PIPE_CLOSED
    except OSError as error:
        remedy = _REMEDIES.get(error.errno or 0, "check the path")
        known = error.filename and error.strerror
        err.say("error", f"{error.filename}: {error.strerror}; {remedy}" if known else error)
    except (ValueError, ImportError, RuntimeError, MemoryError) as error:
        err.say("error", str(error) or "out of memory; score fewer or shorter texts at once")
    finally:
        SPELLING.reset(spelling)
    return BAD_INPUT


def _report_warnings(err: Stream) -> None:
    """Print each distinct warning once, on one line."""
    seen = set()

    def show(message: Warning | str, *details: object, **more: object) -> None:
        if str(message) not in seen:
            seen.add(str(message))
            err.say("warning", message)

    warnings.simplefilter("always", ScoringWarning)
    warnings.showwarning = show


def _parse(argv: Sequence[str], out: Stream) -> Namespace:
    """Parse the arguments, and refuse now what would otherwise fail after the slow work."""
    try:
        with redirect_stdout(io.StringIO()) as answer:
            args = flags.build_parser().parse_intermixed_args(argv)
    except SystemExit:  # --help or --version
        out.write(answer.getvalue())
        raise
    args.metric = list(dict.fromkeys(args.metric or ["ser"]))
    for keyword in given(args, flags.STATISTICS + flags.EXPLAINING):
        if keyword not in ("statistic", "level", "vocabulary"):
            siblings.load(siblings.STATS, flags.spell_as_flag(keyword, None))
    if args.format in ("markdown", "latex"):
        siblings.load(siblings.STATS, f"--format {args.format}")
    if args.json and args.format != "text":
        raise ValueError(f"--json and --format {args.format} both choose the output; give one")
    if args.media and not args.report:
        raise ValueError("--media needs --report")
    if (args.fail_above or 0) > 2:
        warn(f"--fail-above {args.fail_above:g} is {args.fail_above:.0%}; write 15% as 0.15")
    check_outputs(args, argv)
    return args


def _run(args: Namespace, out: Stream, err: Stream) -> list[str]:
    """Do what the flags ask, and return the reasons for which the gates fail."""
    experiment = _read(args)
    if args.media:
        sources = list(dict.fromkeys(media_sources(experiment.corpus, args.media)))
        beside_report = (os.path.join(os.path.dirname(args.report), path) for path in sources)
        spare_inputs(args, [*sources, *beside_report])
    if args.fail_if_worse and len(experiment.systems) < 2:
        raise ValueError("--fail-if-worse needs a second system; add --compare FILE")
    metrics = [experiment.scorer(name) for name in args.metric]
    statistics = given(args, flags.STATISTICS)
    asked = statistics | _explanations(args, experiment)
    # Where stdout is for another program to read, what is for the eye goes to stderr.
    eye = err if args.json == STDOUT or args.format != "text" else out
    shown = [
        format_worst(experiment, args.show, name, metrics[0], color=eye.has_color)
        for name in (experiment.subjects if args.show else ())
    ]
    findings = experiment.findings(metrics, ranked=args.format in ("markdown", "latex"), **asked)
    if findings.profiles and args.format != "text":
        shown.append(format_profiles(findings))

    # Files first: a closed pipe must not cost them.
    if args.per_sentence:
        write_sentences(args.per_sentence, experiment, metrics)
    if args.plot:
        experiment.plot(args.plot, metrics, **statistics)
    if args.report:
        experiment.write_report(args.report, metrics, **asked, media=args.media)
    if args.json not in (None, STDOUT):
        write_atomically(args.json, format_findings(findings, "json"))
    for text in shown:
        eye.write(text + "\n")
    if args.json in (None, STDOUT):
        out.write(format_findings(findings, "json" if args.json else args.format))
    return findings.failures(args.fail_above, bool(args.fail_if_worse))


def _read(args: Namespace) -> Experiment:
    options = given(args, flags.READING + flags.SCORING)
    if args.markup == "none":
        options["markup"] = None
    _check_segmenter_settings(args)
    labels = [args.by, args.cluster, *(media_labels(args.media) if args.media else ())]
    return Experiment.read(
        [args.predictions, *(args.compare or ())],
        args.references,
        label_column=list(filter(None, labels)),
        normalize=_normalization(args),
        **options,
    )


def _normalization(args: Namespace) -> Normalization:
    keys = ("preset", "ignore", "split_visarga", "split_han")
    steps = {key: value for key in keys if (value := getattr(args, key))}
    if steps and not args.preset and not args.normalize:
        steps = asdict(NO_STEPS) | steps  # a step alone does nothing else
    if args.preset == "bdrc" and args.normalize:
        raise ValueError("--preset bdrc is a whole recipe; leave out --normalize")
    return steps or bool(args.normalize)


def _check_segmenter_settings(args: Namespace) -> None:
    metrics = list(map(named_record, [*args.metric, args.level or "char"]))
    for key in (key for key in SHARED_SETTINGS if getattr(args, key)):
        takers = {metric.name for metric in metrics if key in metric.shared}
        if not takers:
            warn(f"--{key} is not used by --metric {','.join(args.metric)}")
        if key == "model" and len(takers) > 1:
            raise ValueError(
                "--model cannot name both a BERT and a Gemini model; run them separately"
            )


def _explanations(args: Namespace, experiment: Experiment) -> dict[str, Any]:
    """The keywords of `Experiment.findings` that ask for analyses and profiles."""
    asked = {"analysis": args.analysis or (), "profile": args.profile and (args.level or "char")}
    if args.terms:
        asked["terms"] = read_list(args.terms, args.encoding or "utf-8")
    if args.vocabulary and args.profile and args.level == "syllable":
        asked["vocabulary"] = _vocabulary(args, experiment)
    elif args.vocabulary:
        warn("--vocabulary is used only with --profile --level syllable")
    return asked


def _vocabulary(args: Namespace, experiment: Experiment) -> set[str] | Callable[[str], bool]:
    if args.vocabulary == "standard":
        siblings.load(siblings.SEGMENT, "--vocabulary standard")
        return siblings.segment.is_standard_syllable
    texts = experiment.corpus.references
    if args.vocabulary != "-":
        texts = read_list(args.vocabulary, args.encoding or "utf-8")
    if not (units := set(experiment.scorer("ser").tokens(texts).units)):
        raise ValueError(f"--vocabulary {args.vocabulary} holds no units; list one on each line")
    return units
