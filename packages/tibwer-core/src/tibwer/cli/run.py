"""From the flags to an `Experiment`: read, score, and add the statistics asked for."""

from argparse import Namespace
from collections.abc import Callable
from dataclasses import asdict
from typing import Any

from tibwer.experiment.findings import Experiment, Scores
from tibwer.metrics.pipeline import score
from tibwer.metrics.records import make_segmenter, segment_all
from tibwer.model import siblings
from tibwer.model.errors import warn
from tibwer.read.corpus import Corpus, read_corpus
from tibwer.read.suspicions import has_outer_spaces
from tibwer.read.text import read_lines
from tibwer.text.normalizer import Normalization, make_normalizer
from tibwer.text.segmenter import Segmenter
from tibwer.text.steps import NO_STEPS

BUILT_IN_VOCABULARIES = ("-", "standard")

SEGMENTER_FLAGS = {
    "wer": ("dictionary", "cache"),
    "botok": ("dictionary", "cache"),
    "wer-strict": ("dictionary", "cache"),
    "bert": ("model", "cache"),
    "gemini": ("model", "cache"),
}


def run(args: Namespace) -> Experiment:
    segmenters = {name: _segmenter(args, name) for name in args.metric}
    options = {
        "normalize": _normalization(args),
        "backend": args.backend,
        "tie_break": args.tie_break,
        "workers": args.workers,
        "detail": args.detail,
        "empty_references": args.empty_references,
        "cap": args.cap,
    }
    corpus = _read(args)
    if args.fail_if_worse and len(corpus.systems) < 2:
        raise ValueError("--fail-if-worse needs a second system; add --compare FILE")
    hints = _mention_outer_spaces(args, corpus)
    resampling = {
        "statistic": args.statistic,
        "n_iterations": args.iterations,
        "seed": args.seed,
        "groups": corpus.labels.get(args.cluster),
    }
    subjects = [name for name, source in corpus.sources.items() if source == 0]
    experiment = Experiment(corpus, subjects, options, resampling, hints)
    if args.profile:
        level = segmenters.get(args.level) or _segmenter(args, args.level)
        experiment.profiles = _profiles(args, experiment, level)
    for metric, segmenter in segmenters.items():
        results = {
            name: score(texts, corpus.references, segmenter, **options)
            for name, texts in corpus.systems.items()
        }
        experiment.scores.append(Scores(metric, segmenter, results))
        _add_statistics(args, experiment, experiment.scores[-1])
    return experiment


def _read(args: Namespace) -> Corpus:
    return read_corpus(
        [args.predictions, *args.compare],
        args.references,
        ref_column=args.ref_column,
        hyp_column=args.hyp_column,
        id_column=args.id_column,
        label_column=filter(None, [args.by, args.cluster]),
        input_format=args.input_format,
        encoding=args.encoding,
        missing=args.missing,
        whole=args.whole,
        wylie=args.wylie,
        wylie_ignore=args.ignore,
    )


def _mention_outer_spaces(args: Namespace, corpus: Corpus) -> list[str]:
    # Published figures count them, so they are not stripped; but nobody can see them in a file.
    charged = {"cer", "stack"} & set(args.metric) and not (args.normalize or args.preset)
    if not charged or not any(map(has_outer_spaces, [corpus.references, *corpus.systems.values()])):
        return []
    hint = "some texts start or end with whitespace, which is scored; --normalize strips it"
    warn(hint)
    return [hint]


def _normalization(args: Namespace) -> Normalization:
    keys = {key: getattr(args, key) for key in ("preset", "ignore") if getattr(args, key)}
    if keys and not args.preset and not args.normalize:
        keys = asdict(NO_STEPS) | keys  # --ignore alone does nothing else
    if args.preset == "bdrc" and args.normalize:
        raise ValueError("--preset bdrc is a whole recipe; leave out --normalize")
    make_normalizer(keys)  # a bad pattern or an absent sibling should stop the run now
    return keys or bool(args.normalize)


def _segmenter(args: Namespace, name: Any) -> Segmenter:
    flags = SEGMENTER_FLAGS.get(name, ())
    settings = {flag: getattr(args, flag) for flag in flags if getattr(args, flag)}
    if "model" in flags:
        settings.setdefault("cache", {})  # so that no text goes to a model twice in one run
    return make_segmenter(name, workers=args.workers, **settings)


def _add_statistics(args: Namespace, experiment: Experiment, scores: Scores) -> None:
    resampling, results = experiment.resampling, scores.results
    if not siblings.is_available("rank"):
        if len(results) > 1:
            warn(siblings.advice("rank", needed_for="testing the differences between systems"))
        return
    first, *others = results.values()
    is_pair = len(others) == 1 and len(args.compare) == 1 and len(args.metric) == 1
    if (others and not is_pair) or args.format in ("markdown", "latex"):
        scores.ranking = siblings.load("rank")(results, **resampling)
    if is_pair:
        names = dict(zip("ab", results, strict=True))
        scores.comparison = siblings.load("compare")(first, others[0], **resampling) | names
    if args.ci:
        for name, result in results.items():
            point, low, high = siblings.load("bootstrap_ci")(result, **resampling)
            interval = {"statistic": args.statistic, "point": point, "lo": low, "hi": high}
            scores.intervals[name] = interval
    if args.by:
        labels = experiment.corpus.labels[args.by]
        subject = results if others else first
        scores.breakdown = siblings.load("breakdown")(subject, labels, **resampling)


def _profiles(args: Namespace, experiment: Experiment, level: Segmenter) -> dict[str, Any]:
    corpus = experiment.corpus
    shared = ("normalize", "backend", "tie_break", "workers")
    options = {key: experiment.options[key] for key in shared}
    if args.vocabulary and args.level == "syllable":
        options["vocabulary"] = _vocabulary(args, experiment)
    profile = siblings.load("error_profile")
    return {
        name: profile(corpus.systems[name], corpus.references, level, **options)
        | {"level": args.level}
        for name in experiment.subjects
    }


def _vocabulary(args: Namespace, experiment: Experiment) -> set[str] | Callable[[str], bool]:
    if args.vocabulary == "standard":
        siblings.require("is_standard_syllable", needed_for="--vocabulary standard")
        predicate: Callable[[str], bool] = siblings.load("is_standard_syllable")
        return predicate
    texts = experiment.corpus.references
    if args.vocabulary != "-":
        texts = read_lines(args.vocabulary, args.encoding)
    if normalizer := make_normalizer(experiment.options["normalize"]):
        texts = list(map(normalizer.reference, texts))
    if not (units := {unit for tokens in segment_all(texts, "syllable") for unit in tokens}):
        raise ValueError(f"--vocabulary {args.vocabulary} holds no units; list one on each line")
    return units
