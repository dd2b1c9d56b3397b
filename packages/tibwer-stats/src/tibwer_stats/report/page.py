"""Writing the page."""

import os
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypeAlias

import tibwer
from tibwer.extend import AnyMetric, check_choice, check_whole, check_writable, write_atomically
from tibwer_stats.report.contents import fit_contents
from tibwer_stats.report.markup import script, templates
from tibwer_stats.report.media import find_sources
from tibwer_stats.resampling.draws import check_draws
from tibwer_stats.samples.labels import Labels
from tibwer_stats.samples.scores import Statistic

Systems: TypeAlias = tibwer.Texts | Mapping[Any, tibwer.Texts]
Column: TypeAlias = Labels | Mapping[Any, Any] | None


def write_report(
    path: str | os.PathLike[str],
    predictions: Systems,
    references: tibwer.Texts,
    *,
    metrics: str | tibwer.Segmenter | Sequence[str | tibwer.Segmenter] = ("ser", "cer"),
    ids: Column = None,
    labels: Column = None,
    groups: Column = None,
    statistic: Statistic = "macro",
    n_iterations: int = 10000,
    seed: int | None = 42,
    caveats: Iterable[str] = (),
    max_sentences: int | None = None,
    title: str = "Tibetan error rates",
    media: str | Column = None,
    **score_options: Any,
) -> None:
    """Write one HTML file, which needs no network, for one system's texts or {name: texts}.

    `ids` name the sentences, `labels` break the rates down, and `groups` are resampled whole.
    `media` is each sentence's clip or page, or a template such as "clips/{id}.wav". The file holds
    every sentence, up to 30 MB, or the `max_sentences` worst. Other keywords go to `tibwer.score`.

    >>> import pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     write_report(pathlib.Path(folder, "report.html"), ["ཀ་ཁ", "ག"], ["ཀ་ཁ", "ང"])
    """
    check_choice("statistic", statistic, Statistic)
    check_draws(n_iterations, seed)
    if "metric" in score_options:
        raise TypeError(
            f"a report takes metrics=, not metric=; write metrics={score_options['metric']!r}"
        )
    given = {"labels": labels, "groups": groups, "media": None if isinstance(media, str) else media}
    columns = {name: column for name, column in given.items() if column is not None}
    experiment = tibwer.Experiment(predictions, references, ids=ids, labels=columns)
    experiment.corpus.caveats.extend([caveats] if isinstance(caveats, str) else caveats)
    listed: list[Any] = [metrics] if isinstance(metrics, str | tibwer.Segmenter) else list(metrics)
    experiment.write_report(
        path,
        [tibwer.Scorer(metric, **score_options) for metric in listed],
        by="labels" if "labels" in columns else None,
        cluster="groups" if "groups" in columns else None,
        statistic=statistic,
        n_iterations=n_iterations,
        seed=seed,
        media="media" if "media" in columns else media,
        max_sentences=max_sentences,
        title=title,
    )


def report_experiment(
    experiment: tibwer.Experiment,
    path: str | os.PathLike[str],
    metrics: AnyMetric | Iterable[AnyMetric],
    *,
    media: str | None = None,
    max_sentences: int | None = None,
    title: str = "Tibetan error rates",
    **options: Any,
) -> None:
    """What `Experiment.write_report` does."""
    # Scoring with a model is slow, so every argument is checked first.
    check_writable(path)
    if max_sentences is not None:
        check_whole("max_sentences", max_sentences, 0)
    if not len(experiment):
        raise ValueError("predictions is empty; there is nothing to report")
    sources, absent = (None, []) if media is None else find_sources(experiment, media, path)
    options["ranked"] = True
    findings = experiment.findings(metrics, **options)
    page = templates().get_template("page.html")
    write_atomically(
        path,
        page.render(
            title=title,
            findings=findings,
            caveats=[*experiment.corpus.caveats, *absent],
            contents=fit_contents(findings, sources, max_sentences),
            script=script(),
        ),
    )
