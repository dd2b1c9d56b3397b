"""Running the command: from the flags to an `Experiment`, and on to files, streams and a status."""

import errno
import io
import os
import sys
import time
import warnings
from argparse import Namespace
from collections.abc import Callable, Sequence
from contextlib import redirect_stdout, suppress
from dataclasses import asdict
from typing import Any, NamedTuple, TextIO

import tibwer
from tibwer.cli import flags
from tibwer.cli.flags import STDOUT, given
from tibwer.experiment.experiment import Experiment
from tibwer.model import siblings
from tibwer.model.errors import PROGRESS, SPELLING, ScoringWarning
from tibwer.model.escaping import visible
from tibwer.read.source import read_list
from tibwer.read.titles import OF_A_CLIP
from tibwer.render.findings import format_findings, format_profiles
from tibwer.scoring.metrics import METRICS, SHARED_SETTINGS, named_record
from tibwer.text.normalize import NO_STEPS, Normalization

SCORED, GATE_FAILED, BAD_INPUT = 0, 1, 2
INTERRUPTED, PIPE_CLOSED = 130, 141  # as a shell reports those signals

_REMEDIES = {errno.ENOSPC: "make room", errno.EDQUOT: "make room", errno.EBADF: "redirect it"}
if sys.platform == "win32":
    _REMEDIES[errno.EACCES] = "if it is open in another program, such as Excel, close it"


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
            if self.essential and sys.platform == "win32" and error.errno == errno.EINVAL:
                raise BrokenPipeError from None  # which is how Windows reports a closed pipe
            if self.essential:
                raise type(error)(error.errno, error.strerror, self.name) from None

    def say(self, kind: str, message: object) -> None:
        self.write(f"tibwer: {kind}: {visible(str(message))}\n")


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command, and return its exit status."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # redirected on Windows, it would escape Tibetan
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    out = Stream(sys.stdout, "standard output", essential=True)
    err = Stream(sys.stderr, "standard error", essential=False)
    spelling, reporting = SPELLING.set(flags.spell_as_flag), PROGRESS.set(_progress_on(err))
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
        PROGRESS.reset(reporting)
    return BAD_INPUT


def _progress_on(err: Stream) -> Callable[[str], None]:
    """Make a function that says how far the work has come, every few seconds."""
    due = time.monotonic() + 3

    def report(message: str) -> None:
        nonlocal due
        if time.monotonic() > due:
            due = time.monotonic() + 3
            err.say("progress", message)

    return report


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
        if keyword != "statistic":
            siblings.load(siblings.STATS, flags.spell_as_flag(keyword, None))
    if args.format in ("markdown", "latex"):
        siblings.load(siblings.STATS, f"--format {args.format}")
    if args.json and args.format != "text":
        raise ValueError(f"--json and --format {args.format} both choose the output; give one")
    if flags.written_files(args):
        from tibwer.cli.outputs import check_outputs

        check_outputs(args, argv)
    _refuse_idle_flags(args)
    return args


def _refuse_idle_flags(args: Namespace) -> None:
    """Refuse a flag that could do nothing, since the user must have meant something else."""
    metrics = list(map(named_record, [*args.metric, *filter(None, [args.level])]))
    has_gaps = any(not metric.scores_gaps for metric in metrics) or args.report
    labelled = args.by or args.cluster or args.per_sentence or args.report or args.export
    needs = {
        "media": (args.report or args.export, "--report or --export"),
        "max_rate": (args.export, "--export"),
        "labels": (labelled, "--by or --cluster, to name one of its columns"),
        "vocabulary": (args.level in (None, "syllable"), "--level syllable"),
        "split_visarga": (has_gaps, "a metric of syllables or words"),
        "split_han": (has_gaps, "a metric of syllables or words"),
    }
    for key in SHARED_SETTINGS:
        takers = [record.name for record in METRICS if key in record.shared]
        needs[key] = (
            any(metric.name in takers for metric in metrics),
            f"one of the metrics {', '.join(takers)}",
        )
    for key, (is_met, need) in needs.items():
        if getattr(args, key) is not None and not is_met:
            raise ValueError(f"{flags.spell_as_flag(key, None)} needs {need}")
    if args.model and len({metric.name for metric in metrics if "model" in metric.shared}) > 1:
        raise ValueError("--model cannot name both a BERT and a Gemini model; run them separately")


def _run(args: Namespace, out: Stream, err: Stream) -> list[str]:
    """Do what the flags ask, and return the reasons for which the gates fail."""
    experiment = _read(args)
    if args.media:
        from tibwer.cli.outputs import spare_media

        spare_media(args, experiment.corpus)
    if args.fail_if_worse and len(experiment.systems) < 2:
        raise ValueError("--fail-if-worse needs a second system; add --compare FILE")
    metrics = [experiment.scorer(name) for name in args.metric]
    statistics = given(args, flags.STATISTICS)
    asked = statistics | _explanations(args, experiment)
    # Where stdout is for another program to read, what is for the eye goes to stderr.
    eye = err if args.json == STDOUT or args.format != "text" else out
    systems = [None] if args.consensus else experiment.subjects
    shown = [
        tibwer.format_worst(experiment, args.show, name, metrics[0], color=eye.has_color)
        for name in (systems if args.show else ())
    ]
    findings = experiment.findings(metrics, ranked=args.format in ("markdown", "latex"), **asked)
    if findings.profiles and args.format != "text":
        shown.append(format_profiles(findings))

    # Files first: a closed pipe must not cost them.
    if args.per_sentence:
        tibwer.write_sentences(args.per_sentence, experiment, metrics)
    if args.export:
        kept = tibwer.write_export(
            args.export, experiment, metrics[0], max_rate=args.max_rate, media=args.media
        )
        hours = f", {kept.hours:.2f} hours," if kept.hours else ""
        rows = f"{kept.rows} of {len(experiment)} {experiment.corpus.noun}s"
        shown.append(f"exported {rows}{hours} to {visible(args.export)}\n")
    if args.plot:
        experiment.plot(args.plot, metrics, **statistics)
    if args.report:
        experiment.write_report(args.report, metrics, **asked, media=args.media)
    if args.json not in (None, STDOUT):
        from tibwer.model.writing import write_atomically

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
    if args.consensus:
        options["consensus"] = args.metric[0]
    options["name"] = dict(args.name or ())
    labels = [args.by, args.cluster, *(OF_A_CLIP if args.export else ())]
    if args.media:
        from tibwer.render.media import media_labels

        labels += media_labels(args.media)
    *predictions, references = args.files if args.files[1:] else [*args.files, None]
    return Experiment.read(
        predictions,
        references,
        compare=args.compare or (),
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


def _explanations(args: Namespace, experiment: Experiment) -> dict[str, Any]:
    """Return the keywords of `Experiment.findings` that ask for analyses and profiles."""
    level = args.level or ("syllable" if args.vocabulary else args.profile and "char")
    asked = {"analysis": args.analysis or (), "profile": level}
    if args.terms:
        asked["terms"] = read_list(args.terms, args.encoding or "utf-8")
    if args.vocabulary:
        asked["vocabulary"] = _vocabulary(args, experiment)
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
