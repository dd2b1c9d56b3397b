"""`compute_metrics` for `Trainer` and `Seq2SeqTrainer`."""

import inspect
import os
import warnings
from collections.abc import Iterable, Mapping
from contextlib import nullcontext, suppress
from typing import Any, Literal, TypeAlias, Unpack

import tibwer
from tibwer.extend import check_choice, option, require
from tibwer_hf.ctc import TIBETAN
from tibwer_hf.decoding import Decoder, Decoding, Sample
from tibwer_hf.runs import RunFolder

Metrics: TypeAlias = (
    tibwer.Metric | Iterable[tibwer.Metric] | Mapping[str, tibwer.Metric | tibwer.Segmenter]
)
WylieSide = Literal["predictions", "references", "both", None]


class ComputeMetrics:
    """Scores a Trainer's evaluations and keeps the last. Build it with `make_compute_metrics`."""

    results: dict[str, tibwer.Result]
    """The last finished evaluation, by metric. Each evaluation makes a new dict."""
    predictions: list[str]
    """Its texts, after any conversion from Wylie and before normalisation."""
    references: list[str]
    _pending: list[Sample]

    def __init__(
        self,
        decoder: Decoder,
        segmenters: Mapping[str, tibwer.Metric | tibwer.Segmenter],
        wylie: WylieSide,
        options: dict[str, Any],
        save_to: str | os.PathLike[str] | None,
    ) -> None:
        self._decoder, self._wylie = decoder, wylie
        self._scorers = {name: tibwer.Scorer(each, **options) for name, each in segmenters.items()}
        # A bad model or key, or a missing library, should fail now and not after an epoch.
        if wylie:
            _from_wylie("")
        for scorer in self._scorers.values():
            scorer.segmenter.prepare()
        self._folder = None if save_to is None else RunFolder(save_to)
        self.results, self.predictions, self.references = {}, [], []
        self.reset()

    def __call__(self, eval_prediction: Any, compute_result: bool = True) -> dict[str, float]:
        """Score an evaluation. While `compute_result` is false, only add a batch to it."""
        # Taken out first, so that an error leaves nothing behind for the next evaluation.
        samples, self._pending = self._pending, []
        samples += self._decoder.read(*_unpack(eval_prediction))
        if not compute_result:
            self._pending = samples
            return {}
        trainer, prefix = _calling_trainer()
        if trainer is not None and trainer.args.world_size > 1:
            # Seq2SeqTrainer keeps the samples that were repeated to even out the last batch.
            with suppress(TypeError):  # a dataset of unknown length
                del samples[len(trainer.callback_handler.eval_dataloader.dataset) :]
        self._decoder.check_lengths(samples, trainer)
        predictions = self._convert([each.prediction for each in samples], "predictions")
        references = self._convert([each.reference for each in samples], "references")
        written = "".join(references)
        if self._wylie == "predictions" and written.strip() and not TIBETAN.search(written):
            raise ValueError(
                f"the references hold no Tibetan; pass {option('wylie', 'both')} if they are Wylie "
                f"too, or leave out {option('wylie')} to compare the two sides as they are"
            )
        self.results = {
            name: scorer(predictions, references) for name, scorer in self._scorers.items()
        }
        self.predictions, self.references = predictions, references
        self._save(trainer, prefix)
        return {
            f"tib_{statistic}_{_key(name)}": rate
            for name, result in self.results.items()
            for statistic, rate in (("micro", result.micro), ("macro", result.macro))
        }

    def reset(self) -> None:
        """Forget the batches of an evaluation that was interrupted under `batch_eval_metrics`."""
        self._pending = []

    def _convert(self, texts: list[str], side: WylieSide) -> list[str]:
        if self._wylie not in (side, "both"):
            return texts
        # A model's bad Wylie is an error like any other, and that of the labels is reported once.
        quiet = warnings.catch_warnings(action="ignore", category=tibwer.ScoringWarning)
        with quiet if side == "predictions" or self.results else nullcontext():
            return list(_from_wylie(texts))

    def _save(self, trainer: Any, prefix: str) -> None:
        first = trainer.is_world_process_zero() if trainer else os.environ.get("RANK", "0") == "0"
        if self._folder is None or not first:
            return
        # Out of training the weights may be any checkpoint's, whatever the Trainer's step says.
        state = trainer.state if trainer and trainer.is_in_train else None
        name, scorer = next(iter(self._scorers.items()))

        def logged(step: int, predictions: list[str], references: list[str]) -> bool:
            key = f"{prefix}_tib_micro_{_key(name)}"
            rates = [log.get(key) for log in trainer.state.log_history if log.get("step") == step]
            paired = len(predictions) == len(references)
            return paired and scorer(predictions, references).micro in rates

        self._folder.save(self.predictions, self.references, prefix, state, logged)


def make_compute_metrics(
    tokenizer_or_processor: Any,
    metrics: Metrics = ("cer", "ser"),
    decoding: Decoding = "auto",
    normalize: tibwer.Normalization = False,
    *,
    wylie: WylieSide = None,
    blank: Any = None,
    save_to: str | os.PathLike[str] | None = None,
    **options: Unpack[tibwer.ScoringOptions],
) -> ComputeMetrics:
    """Build a `compute_metrics` that gives `tib_micro_NAME` and `tib_macro_NAME` for each metric.

    `metrics` lists names, or maps names of your own to metrics or segmenters. `decoding` says
    whether predictions are generated ids or CTC frames; "auto" goes by the tokenizer. `blank` is
    the blank of CTC, as an id, a token or the model itself, where that is no special token. `wylie`
    names the side to convert to Tibetan script. `save_to` is a folder in which to keep the texts of
    each evaluation, for the command `tibwer` to rank. The rest are options of a `tibwer.Scorer`.

    To pick a checkpoint by one of these rates, set `greater_is_better=False`.
    """
    check_choice("wylie", wylie, WylieSide)
    named = _name_metrics(metrics)
    decoder = Decoder(tokenizer_or_processor, decoding, blank)
    return ComputeMetrics(decoder, named, wylie, {"normalize": normalize, **options}, save_to)


def _calling_trainer() -> tuple[Any, str]:
    """Find the Trainer whose evaluation made this call, if any, and its `metric_key_prefix`.

    It passes neither to `compute_metrics`, so they are looked for among the callers.
    """
    frame = inspect.currentframe()
    while frame := frame and frame.f_back:
        names = frame.f_locals if "metric_key_prefix" in frame.f_code.co_varnames else {}
        if hasattr(names.get("self"), "is_in_train"):
            return names["self"], names["metric_key_prefix"]
    return None, "eval"


def _name_metrics(metrics: Metrics) -> dict[str, tibwer.Metric | tibwer.Segmenter]:
    if isinstance(metrics, Mapping):
        names, chosen = list(metrics), list(metrics.values())
    else:
        several = isinstance(metrics, Iterable) and not isinstance(metrics, str)
        names = chosen = list(metrics) if several else [metrics]
    for name in names:
        if not isinstance(name, str):
            raise TypeError(
                f"metrics holds {name!r} where a name should be; to use a segmenter, pass a dict "
                'that names its keys, such as {"ser": "ser", "words": segmenter}'
            )
    if not names or len(set(map(_key, names))) < len(names):
        raise ValueError(f"metrics must name at least one metric, and each once, not {names!r}")
    return dict(zip(names, chosen, strict=True))


def _from_wylie(text: Any) -> Any:
    return require("tibwer_segment", option("wylie"), "tibwer-segment[wylie]").from_wylie(text)


def _key(name: str) -> str:
    return name.replace("-", "_")


def _unpack(eval_prediction: Any) -> tuple[Any, Any]:
    """Take predictions and labels from an `EvalPrediction`, a `PredictionOutput` or a pair."""
    try:
        predictions, label_ids, *_ = eval_prediction
    except (TypeError, ValueError):
        raise TypeError(
            "compute_metrics takes an EvalPrediction or a pair (predictions, label_ids), "
            f"not this {type(eval_prediction).__name__}"
        ) from None
    if label_ids is None:
        raise ValueError('label_ids is None; the dataset needs a "labels" column')
    return predictions, label_ids
