"""Writing the page."""

import os
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypeAlias

import tibwer
from tibwer.extend import AnyMetric, check_whole
from tibwer_stats.rendering.cells import label_text, p_text, verdict
from tibwer_stats.report.figures import interval_axis
from tibwer_stats.report.sentences import pack, sentence_limit
from tibwer_stats.report.views import MetricView, view_metric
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
    **score_options: Any,
) -> None:
    """Write one HTML file, which needs no network, for one system's texts or {name: texts}.

    `ids` name the sentences, `labels` break the rates down, and `groups` are resampled whole.
    `max_sentences` is how many of each system's worst sentences are embedded: by default up to
    1,000, and fewer if they are long. Other keywords go to `tibwer.score`.

    >>> import pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     write_report(pathlib.Path(folder, "report.html"), ["ཀ་ཁ", "ག"], ["ཀ་ཁ", "ང"])
    """
    tibwer.check_choice("statistic", statistic, Statistic)
    check_draws(n_iterations, seed)
    if "metric" in score_options:
        raise TypeError(
            f"a report takes metrics=, not metric=; write metrics={score_options['metric']!r}"
        )
    given = {"labels": labels, "groups": groups}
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
        max_sentences=max_sentences,
        title=title,
    )


def report_experiment(
    experiment: tibwer.Experiment,
    path: str | os.PathLike[str],
    metrics: AnyMetric | Iterable[AnyMetric],
    *,
    max_sentences: int | None = None,
    title: str = "Tibetan error rates",
    **options: Any,
) -> None:
    """What `Experiment.write_report` does."""
    # Scoring with a model is slow, so every argument is checked first.
    tibwer.check_writable(path)
    if max_sentences is not None:
        check_whole("max_sentences", max_sentences, 0)
    if not len(experiment):
        raise ValueError("predictions is empty; there is nothing to report")
    findings = experiment.findings(metrics, **options | {"ranked": True})
    limit = sentence_limit(findings) if max_sentences is None else max_sentences
    views = [view_metric(findings, scores, limit) for scores in findings.scores]
    resampling: dict[str, Any] = {**findings.resampling}
    cluster = resampling.pop("cluster")
    page = _render(
        title=title,
        metrics=views,
        names=experiment.systems,
        size=len(experiment),
        groups=len({str(group).strip() for group in experiment.label(cluster)}) if cluster else 0,
        caveats=experiment.corpus.caveats,
        data=_script_data(findings, views),
        **resampling,
    )
    tibwer.write_atomically(path, page)


def _script_data(findings: tibwer.Findings, views: list[MetricView]) -> str:
    sentences = [[system.sentences for system in view.systems.values()] for view in views]
    rows = sorted({sentence[0] for metric in sentences for run in metric for sentence in run})
    labels = findings.experiment.label(findings.by) if findings.by else []
    return pack(
        {
            "delimiters": tibwer.SYLLABLE_DELIMITERS,
            "ids": {row: tibwer.visible(str(findings.experiment.corpus.ids[row])) for row in rows},
            "labels": {row: tibwer.visible(label_text(labels[row])) for row in rows if labels},
            "units": [view.units for view in views],
            "sentences": sentences,
        }
    )


def _render(**context: Any) -> str:
    import jinja2

    def spelled(value: object) -> object:
        is_markup = hasattr(value, "__html__")
        return tibwer.visible(value) if isinstance(value, str) and not is_markup else value

    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("tibwer_stats.report"),
        autoescape=True,
        finalize=spelled,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "axis": interval_axis,
        "label": label_text,
        "number": "{:,}".format,
        "p": p_text,
        "percent": lambda rate: f"{100 * rate:,.2f}",
        "verdict": verdict,
    }
    return environment.get_template("page.html").render(context)
