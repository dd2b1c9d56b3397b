"""Sending an experiment to the files and streams that the flags name."""

import os
import sys
from argparse import Namespace

from tibwer.cli.arguments import STDOUT
from tibwer.experiment.findings import Experiment
from tibwer.model import siblings
from tibwer.read.formats import format_of
from tibwer.render.output import write_atomically
from tibwer.render.prose import as_prose, profile_text
from tibwer.render.records import as_csv, as_json
from tibwer.render.sentences import sentence_lines, worst_sentences


def write_outputs(args: Namespace, experiment: Experiment) -> None:
    # Files first: a closed pipe must not cost them.
    if args.per_sentence:
        lines = sentence_lines(experiment, format_of(args.per_sentence))
        write_atomically(args.per_sentence, lines)
    if args.report:
        _write_report(args, experiment)
    if args.json not in (None, STDOUT):
        write_atomically(args.json, as_json(experiment))

    # Where stdout is for another program to read, what is for the eye goes to stderr.
    for_program = args.json == STDOUT or args.format != "text"
    eye = sys.stderr if for_program else sys.stdout
    if args.show:
        color = eye.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
        print(worst_sentences(experiment, args.show, color), file=eye)
    if experiment.profiles and args.format != "text":
        print(profile_text(experiment), file=eye)
    if args.json == STDOUT:
        sys.stdout.write(as_json(experiment))
    elif args.format == "csv":
        sys.stdout.write(as_csv(experiment))
    elif not args.json:
        print(as_prose(experiment, args.format))


def _write_report(args: Namespace, experiment: Experiment) -> None:
    corpus = experiment.corpus
    siblings.load("write_report")(
        args.report,
        corpus.systems,
        corpus.references,
        metrics=[scores.segmenter for scores in experiment.scores],
        ids=corpus.ids,
        labels=corpus.labels.get(args.by),
        caveats=corpus.caveats + experiment.hints,
        **experiment.resampling,
        **experiment.options | {"detail": "full"},
    )
