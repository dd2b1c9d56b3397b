"""Writing the page."""

import os
from collections.abc import Iterable, Sequence
from typing import Any

import tibwer
from tibwer_stats.rendering.cells import label_text, p_text, verdict
from tibwer_stats.report.figures import interval_axis
from tibwer_stats.report.inputs import Column, Inputs, Systems, read_inputs
from tibwer_stats.report.runs import make_segmenters, score_systems
from tibwer_stats.report.sentences import pack, sentence_limit
from tibwer_stats.report.views import MetricView, view_metric
from tibwer_stats.resampling.draws import check_draws
from tibwer_stats.samples.numbers import check_whole
from tibwer_stats.samples.scores import Statistic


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
    # Scoring with a model is slow, so every argument is checked first.
    tibwer.check_writable(path)
    tibwer.check_choice("statistic", statistic, Statistic)
    check_draws(n_iterations, seed)
    if max_sentences is not None:
        check_whole("max_sentences", max_sentences, 0)
    inputs = read_inputs(predictions, references, ids, labels, groups)
    segmenters = make_segmenters(metrics, score_options)

    limit = sentence_limit(inputs, len(segmenters)) if max_sentences is None else max_sentences
    resampling = {"statistic": statistic, "n_iterations": n_iterations, "seed": seed}
    views = [
        view_metric(inputs, score_systems(inputs, s, score_options), limit, resampling)
        for s in segmenters
    ]
    page = _render(
        title=title,
        metrics=views,
        names=list(inputs.systems),
        size=len(inputs.references),
        groups=len(set(inputs.groups or ())),
        caveats=[caveats] if isinstance(caveats, str) else list(caveats),
        data=_script_data(inputs, views),
        **resampling,
    )
    tibwer.write_atomically(path, page)


def _script_data(inputs: Inputs, views: list[MetricView]) -> str:
    sentences = [[system.sentences for system in view.systems.values()] for view in views]
    rows = sorted({sentence[0] for metric in sentences for run in metric for sentence in run})
    labels = inputs.label_of_row
    return pack(
        {
            "delimiters": tibwer.SYLLABLE_DELIMITERS,
            "ids": {row: tibwer.visible(str(inputs.ids[row])) for row in rows},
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
