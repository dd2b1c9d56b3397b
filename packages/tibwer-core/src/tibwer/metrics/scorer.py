"""The pipeline: pair, normalise, choose a reading, segment, align."""

import copy
import math
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, Literal

import numpy as np

from tibwer.metrics.batches import count_systems
from tibwer.metrics.edits import Edits
from tibwer.metrics.options import Options, split_options
from tibwer.metrics.pairs import Pairs, prepare
from tibwer.metrics.places import trace_back
from tibwer.metrics.records import Level, Metric, make_segmenter
from tibwer.metrics.references import routing
from tibwer.metrics.references.choosing import first_readings
from tibwer.metrics.references.rules import Rules
from tibwer.metrics.references.suspicion import unread_marks
from tibwer.metrics.results import Counted, announce, make_result
from tibwer.metrics.shortcut import Shortcut
from tibwer.metrics.tokenizing import tokenize
from tibwer.model.errors import check_choice
from tibwer.model.inputs._measure import all_plain
from tibwer.model.inputs.lines import Lines
from tibwer.model.inputs.rows import as_rows
from tibwer.model.inputs.texts import Texts, as_text, as_texts, checked_texts
from tibwer.model.result import Result
from tibwer.model.settings import Settings
from tibwer.model.tokens import Tokens
from tibwer.text.remembered import remembering
from tibwer.text.segmenter import Segmenter

Side = Literal["prediction", "reference"]


class Scorer:
    """A metric with its options, checked once. It pickles, and threads can share it.

    `metric` is a name or a `Segmenter`. The options:

    - `normalize`: True, a preset's name or a dict of steps.
    - `markup`: "sclite" or "derge", the convention of the marks in the references.
    - `equivalents`: classes of spellings that count as equal, or a file with a class on each line.
    - `costs`: "sclite" aligns as that program does, which can find more edits than the fewest.
    - `tie_break`: which of two equally cheap edits is reported; "similar" pairs like with like.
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
        self.segmenter = make_segmenter(metric, workers=self._options.workers, **segmenter_settings)
        self._rules = Rules.of(self.segmenter, self._options)
        normalizer = self._rules.normalizer
        self.settings = self._options.settings(
            self.segmenter.unit,
            self.segmenter.describe(),
            normalizer.description if normalizer else "none",
        )
        self._shortcut = Shortcut.of(self.segmenter, self._options)

    @property
    def signature(self) -> str:
        """One line that names everything that can change a number."""
        return self.settings.signature

    @property
    def name(self) -> str:
        """The name of the metric."""
        return self._rules.record.name

    @property
    def units(self) -> str:
        """What the metric counts, such as "syllables"."""
        return self._rules.record.units

    def __call__(self, predictions: Texts, references: Texts) -> Result:
        """Score two strings, two iterables of strings, or two mappings with the same keys."""
        shortcut = self._shortcut
        if shortcut and (quick := shortcut.result(predictions, references, self.settings)):
            return quick
        pairs = prepare(predictions, references, self._rules)
        result = self._result(pairs, routing.count(*pairs.screened, pairs.rules))
        return announce(result, pairs.references)

    def rate(self, prediction: str, reference: str, if_empty: float = math.nan) -> float:
        """The rate of one pair. `if_empty` stands in where it has none, as for an empty reference.

        >>> Scorer("ser").rate("ཀ་ག", "ཀ་ཁ"), Scorer("ser").rate("ཀ", "", if_empty=1.0)
        (0.5, 1.0)
        """
        if self._shortcut and (quick := self._shortcut.rate(prediction, reference)) is not None:
            return quick
        texts = as_text(prediction, "prediction"), as_text(reference, "reference")
        pairs = prepare(*texts, self._rules)
        rate = self._result(pairs, routing.count(*pairs.screened, pairs.rules)).macro
        return if_empty if math.isnan(rate) else rate

    def edits(self, predictions: Texts, references: Texts, *, every_pair: bool = False) -> Edits:
        """The edits behind the result, with their places in the given texts.

        `every_pair` adds the insertions against empty references, whatever `empty_references` says.
        A reference with branches is given as the reading that was chosen.

        >>> (edit,) = Scorer("ser", normalize=True).edits(" བོད་ཡིག", "བོད་སྐད")
        >>> edit.op, edit.ref, edit.hyp, edit.hyp_span
        ('S', 'སྐད', 'ཡིག', (5, 8))
        """
        pairs = prepare(predictions, references, self._rules)
        traced, *finders = routing.trace(*pairs.screened, pairs.rules)
        result = self._result(pairs, traced.counted)
        size, found = len(result.rates), traced.edits
        sentence = np.repeat(np.arange(size, dtype=np.int32), result.counts.edits)
        if not every_pair and announce(result, pairs.references)["num_skipped"]:
            counted = result.counted[sentence]
            sentence, found = sentence[counted], found[counted]
        sides = []
        for k, normalize in enumerate((self._rules.normalize_prediction, self._rules.normalize)):
            offsets = np.zeros(size + 1, np.int64)
            offsets[1:][slice(None) if pairs.kept is None else pairs.kept] = traced.lengths[k]
            texts = pairs.given[k], pairs.normalized[k]
            places = finders[k], partial(trace_back, normalize)
            sides.append(Tokens(*texts, traced.ids[k], offsets.cumsum(), traced.units, *places))
        op, ref_index, hyp_index = found.T
        return Edits(sentence, op, ref_index, hyp_index, sides[1], sides[0], result)

    def tokens(self, texts: str | Iterable[str], side: Side = "reference") -> Tokens:
        """The units of texts on one `side`. A reference with branches takes the first of each."""
        check_choice("side", side, Side)
        rows, rules = as_rows(texts, "texts"), self._rules
        given = checked_texts(rows)
        if side == "prediction":
            return tokenize(given, self.segmenter, rules.normalize_prediction)
        return tokenize(first_readings(rows, rules), self.segmenter, rules.normalize)

    def __repr__(self) -> str:
        return f"<Scorer {self.signature}>"

    def _for_experiment(self, reading: tuple[str, ...]) -> "Scorer":
        """A copy that segments each text once, and signs for how the texts were read."""
        scorer = copy.copy(self)
        scorer.segmenter = remembering(self.segmenter)
        scorer._rules = replace(self._rules, segmenter=scorer.segmenter)
        scorer.settings = replace(self.settings, reading=reading)
        return scorer

    def _each_system(self, systems: list[Sequence[str]], references: Sequence[str]) -> list[Result]:
        """What a call for each would give. They must be as long as the references."""
        in_files = any(isinstance(texts, Lines) for texts in (references, *systems))
        together = self._shortcut and self.name == "cer" and len(systems) > 1 and not in_files
        if not (together and references and all_plain(references)):
            return [self(texts, references) for texts in systems]
        pairs = prepare(systems[0], references, self._rules)
        texts = [as_texts(each, "predictions") for each in systems], pairs.screened[1]
        counts = count_systems(*texts, self._rules.plain_aligner, self._options.workers)
        return [announce(self._result(pairs, counted), pairs.references) for counted in counts]

    def _result(self, pairs: Pairs, counted: Counted) -> Result:
        settings, options = self.settings, self._options
        if pairs.several:
            settings = replace(settings, comparing=(*settings.comparing, "references:any_of"))
        if options.markup is None and (caveats := unread_marks(pairs.given[1])):
            counted = counted._replace(notes=counted.notes + caveats)
        return make_result(
            counted, pairs.kept, pairs.references, settings, options.detail == "full"
        )
