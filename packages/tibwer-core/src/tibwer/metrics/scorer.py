"""The pipeline: pair, normalise, segment, align."""

import copy
import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial
from itertools import compress
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tibwer.alignment.backends import Aligner
from tibwer.metrics.batches import count_texts, trace_texts
from tibwer.metrics.edits import Edits
from tibwer.metrics.options import Options, split_options
from tibwer.metrics.places import find_spans, trace_back
from tibwer.metrics.records import Level, Metric, make_segmenter, record_of
from tibwer.metrics.results import announce, make_result
from tibwer.metrics.shortcut import Shortcut
from tibwer.model.errors import check_choice
from tibwer.model.inputs.rows import Rows, pair_rows
from tibwer.model.inputs.texts import Texts, as_text, as_texts, checked_texts
from tibwer.model.result import Result
from tibwer.model.settings import Settings
from tibwer.model.tokens import Tokens
from tibwer.text.normalizer import make_normalizer
from tibwer.text.remembered import remembering
from tibwer.text.segmenter import Segmenter
from tibwer.text.units import renumber

Side = Literal["prediction", "reference"]


class _Pairs(NamedTuple):
    given: tuple[Sequence[str], Sequence[str]]
    normalized: tuple[Sequence[str], Sequence[str]]
    kept: NDArray[np.bool_] | None
    """Which pairs the segmenter accepts, if not all."""
    screened: tuple[tuple[str, ...], tuple[str, ...]]
    """Those pairs, normalised."""
    references: Rows


class Scorer:
    """A metric with its options, checked once. It pickles, and threads can share it.

    `metric` is a name or a `Segmenter`. The options:

    - `normalize`: True, a preset's name or a dict of steps.
    - `tie_break`: which of two equally cheap edits is reported.
    - `empty_references`: leave such sentences out, count their insertions in the micro rate, or
      raise.
    - `cap`: the limit of each sentence's rate.
    - `detail`: "rates" leaves S/I/D out of the result.
    - `backend`, and `workers`, a number of threads. Neither changes the result.

    Other keywords go to the segmenter of a named metric.

    >>> scorer = Scorer("ser", normalize="speech")
    >>> scorer(["བོད་ཡིག་སློབ།"], ["བོད་ཡིག་སློབ་སྦྱོང་།"]).micro
    0.25
    """

    segmenter: Segmenter
    settings: Settings

    def __init__(self, metric: Metric | Level | Segmenter = "ser", **options: Any) -> None:
        own, segmenter_settings = split_options(options)
        self._options = Options(**own)
        self._normalizer = make_normalizer(self._options.normalize)
        self.segmenter = make_segmenter(metric, workers=self._options.workers, **segmenter_settings)
        self._record = record_of(self.segmenter)
        self.settings = self._options.settings(
            self.segmenter.unit,
            self.segmenter.describe(),
            self._normalizer.description if self._normalizer else "none",
        )
        self._shortcut = Shortcut.of(self.segmenter, self._options)

    @property
    def signature(self) -> str:
        """One line that names everything that can change a number."""
        return self.settings.signature

    @property
    def name(self) -> str:
        """The name of the metric."""
        return self._record.name

    @property
    def units(self) -> str:
        """What the metric counts, such as "syllables"."""
        return self._record.units

    def __call__(self, predictions: Texts, references: Texts) -> Result:
        """Score two strings, two iterables of strings, or two mappings with the same keys."""
        shortcut = self._shortcut
        if shortcut and (quick := shortcut.result(predictions, references, self.settings)):
            return quick
        pairs, options = self._pair(predictions, references), self._options
        counted = count_texts(*pairs.screened, self.segmenter, self._aligner, options.workers)
        full = options.detail == "full"
        result = make_result(counted, pairs.kept, pairs.references, self.settings, full)
        return announce(result, pairs.references)

    def rate(self, prediction: str, reference: str, if_empty: float = math.nan) -> float:
        """The rate of one pair. `if_empty` stands in where it has none, as for an empty reference.

        >>> Scorer("ser").rate("ཀ་ག", "ཀ་ཁ"), Scorer("ser").rate("ཀ", "", if_empty=1.0)
        (0.5, 1.0)
        """
        if self._shortcut and (quick := self._shortcut.rate(prediction, reference)) is not None:
            return quick
        pairs = self._pair(as_text(prediction, "prediction"), as_text(reference, "reference"))
        counted = count_texts(*pairs.screened, self.segmenter, self._aligner, None)
        rate = make_result(counted, pairs.kept, pairs.references, self.settings, False).macro
        return if_empty if math.isnan(rate) else rate

    def edits(self, predictions: Texts, references: Texts, *, every_pair: bool = False) -> Edits:
        """The edits behind the result, with their places in the given texts.

        `every_pair` adds the insertions against empty references, whatever `empty_references` says.

        >>> (edit,) = Scorer("ser", normalize=True).edits(" བོད་ཡིག", "བོད་སྐད")
        >>> edit.op, edit.ref, edit.hyp, edit.hyp_span
        ('S', 'སྐད', 'ཡིག', (5, 8))
        """
        pairs, options = self._pair(predictions, references), self._options
        traced = trace_texts(*pairs.screened, self.segmenter, self._aligner, options.workers)
        full = options.detail == "full"
        result = make_result(traced.counted, pairs.kept, pairs.references, self.settings, full)
        size, found = len(result.rates), traced.edits
        sentence = np.repeat(np.arange(size, dtype=np.int32), result.counts.edits)
        if not every_pair and announce(result, pairs.references)["num_skipped"]:
            counted = result.counted[sentence]
            sentence, found = sentence[counted], found[counted]
        sides = []
        for k, side in enumerate(("prediction", "reference")):
            offsets = np.zeros(size + 1, np.int64)
            offsets[1:][slice(None) if pairs.kept is None else pairs.kept] = traced.lengths[k]
            texts = pairs.given[k], pairs.normalized[k]
            sides.append(self._tokens(side, *texts, traced.ids[k], offsets.cumsum(), traced.units))
        op, ref_index, hyp_index = found.T
        return Edits(sentence, op, ref_index, hyp_index, sides[1], sides[0], result)

    def tokens(self, texts: str | Iterable[str], side: Side = "reference") -> Tokens:
        """The units of texts. `side` matters to a normalisation that treats the two differently."""
        check_choice("side", side, Side)
        given = as_texts(texts, "texts")
        normalized = self._normalize(given, side)
        units = self.segmenter.encode(normalized)
        numbers: dict[str, int] = {}
        ids = renumber(units, numbers)
        return self._tokens(side, given, normalized, ids, units.offsets, list(numbers))

    def __repr__(self) -> str:
        return f"<Scorer {self.signature}>"

    def _for_experiment(self, reading: tuple[str, ...]) -> "Scorer":
        """A copy that segments each text once, and signs for how the texts were read."""
        scorer = copy.copy(self)
        scorer.segmenter = remembering(self.segmenter)
        scorer.settings = replace(self.settings, reading=reading)
        return scorer

    def _pair(self, predictions: Texts, references: Texts) -> _Pairs:
        left, right = pair_rows(predictions, references, ("predictions", "references"))
        given = hyps, refs = checked_texts(left), checked_texts(right)
        if self._normalizer:
            hyps, refs = self._normalize(hyps, "prediction"), self._normalize(refs, "reference")
            right.items = refs
        if arrange := self._record.arrange:
            hyps = tuple(map(arrange, hyps, refs))
        screened = normalized = hyps, refs
        if (kept := self.segmenter.screen(hyps, refs)) is not None:
            screened = tuple(compress(hyps, kept.tolist())), tuple(compress(refs, kept.tolist()))
        return _Pairs(given, normalized, kept, screened, right)

    def _normalize(self, texts: tuple[str, ...], side: Side) -> tuple[str, ...]:
        return tuple(map(getattr(self._normalizer, side), texts)) if self._normalizer else texts

    def _aligner(self, poll: Callable[[], None] | None) -> Aligner:
        return self._record.aligner(self._options.backend, self._options.tie_break, poll)

    def _tokens(
        self,
        side: str,
        given: Sequence[str],
        normalized: Sequence[str],
        ids: NDArray[np.int32],
        offsets: NDArray[np.int64],
        units: list[str],
    ) -> Tokens:
        find = partial(find_spans, self.segmenter)
        back = partial(trace_back, getattr(self._normalizer, side, None))
        return Tokens(given, normalized, ids, offsets, units, find, back)
