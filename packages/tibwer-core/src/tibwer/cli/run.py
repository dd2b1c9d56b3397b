"""From the flags to an `Experiment`, and from its findings to the files and streams."""

from argparse import Namespace

from tibwer.cli.flags import explaining, reading, recordings, report, scoring, statistics
from tibwer.cli.flags.output import STDOUT
from tibwer.cli.streams import Stream
from tibwer.experiment.experiment import Experiment
from tibwer.render.findings import format_findings, format_profiles
from tibwer.render.output import write_atomically
from tibwer.render.sentences import write_sentences
from tibwer.render.worst import format_worst


def run(args: Namespace, out: Stream, err: Stream) -> list[str]:
    """Do what the flags ask, and return the reasons for which the gates fail."""
    experiment = Experiment.read(
        [args.predictions, *args.compare],
        args.references,
        label_column=statistics.labels(args) + report.labels(args),
        **reading.keywords(args),
        **recordings.keywords(args),
        **scoring.keywords(args),
    )
    if args.fail_if_worse and len(experiment.systems) < 2:
        raise ValueError("--fail-if-worse needs a second system; add --compare FILE")
    metrics = [experiment.scorer(name) for name in args.metric]
    asked = statistics.keywords(args) | explaining.keywords(args, experiment)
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
        experiment.plot(args.plot, metrics, **statistics.keywords(args))
    if args.report:
        experiment.write_report(args.report, metrics, **asked, **report.keywords(args))
    if args.json not in (None, STDOUT):
        write_atomically(args.json, format_findings(findings, "json"))
    for text in shown:
        eye.write(text + "\n")
    if args.json in (None, STDOUT):
        out.write(format_findings(findings, "json" if args.json else args.format))
    return findings.failures(args.fail_above, args.fail_if_worse)
