"""`Scorer`: a metric with its options, as users call it."""

import math
from collections.abc import Iterable
from typing import Any, Literal, TypeAlias, Unpack

from tibwer.alignment.aligner import simd_path
from tibwer.alignment.kernels._compiled import CharacterRate
from tibwer.model._measure import one_batch
from tibwer.model.arguments import (
    MAX_LENGTH,
    Argument,
    Reference,
    References,
    Texts,
    as_argument,
    as_reference,
    as_text,
    pair_arguments,
)
from tibwer.model.errors import check_choice
from tibwer.model.result import Checksums, Result
from tibwer.model.settings import Settings
from tibwer.model.tokens import Tokens
from tibwer.scoring.batches import BATCH_SIZE, few_counter, takes_strings
from tibwer.scoring.edits import Edits
from tibwer.scoring.engine import Engine, announce
from tibwer.scoring.metrics import Level, Metric, make_segmenter
from tibwer.scoring.options import ScorerOptions, checked_options, split_options
from tibwer.scoring.plan import Plan
from tibwer.scoring.spans import tokenize
from tibwer.text.segmenters import Segmenter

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

    def __init__(
        self, metric: Metric | Level | Segmenter = "ser", **options: Unpack[ScorerOptions]
    ) -> None:
        own, settings = split_options(options)
        checked = checked_options(own)
        self._follow(Plan(make_segmenter(metric, workers=checked.workers, **settings), checked))

    def _follow(self, plan: Plan) -> None:
        self._plan, self.segmenter, self.settings = plan, plan.segmenter, plan.settings
        options = plan.options
        # A few plain pairs skip the engine, whose setting up would take several times as long.
        is_quick = plan.is_simple and not (
            options.normalize or options.markup or options.equivalents
        )
        self._count_few = few_counter(plan) if is_quick else None
        self._is_full = options.detail == "full"
        compiled = is_quick and takes_strings(plan) and options.cap is None
        self._compiled_rate = CharacterRate(simd_path(), MAX_LENGTH).rate if compiled else None

    @property
    def signature(self) -> str:
        """One line that names everything that can change a number."""
        return self.settings.signature

    @property
    def name(self) -> str:
        """The name of the metric."""
        return self._plan.record.name

    @property
    def units(self) -> str:
        """What the metric counts, such as "syllables"."""
        return self._plan.record.units

    def __call__(self, predictions: Texts, references: References) -> Result:
        """Score two strings, two iterables of strings, or two mappings with the same keys."""
        if self._count_few and (few := one_batch(predictions, references, BATCH_SIZE)):
            result = Result(self.settings, self._count_few(*few), Checksums(few[1]), self._is_full)
            if result["num_skipped"]:
                announce(result, Argument("references", few[1]))
            return result
        left, right = pair_arguments(predictions, references)
        texts = left.texts()
        return announce(Engine(self._plan, right).results([texts])[0], right)

    def rate(self, prediction: str, reference: Reference, if_empty: float = math.nan) -> float:
        """The rate of one pair. `if_empty` stands in where it has none, as for an empty reference.

        >>> Scorer("ser").rate("ཀ་ག", "ཀ་ཁ"), Scorer("ser").rate("ཀ", "", if_empty=1.0)
        (0.5, 1.0)
        """
        if self._compiled_rate and (rate := self._compiled_rate(prediction, reference)) is not None:
            return rate
        if self._count_few and (few := one_batch((prediction,), (reference,), BATCH_SIZE)):
            *edits, length = self._count_few(*few).tolist()[0]
            if length:
                return float(min(sum(edits) / length, self.settings.cap or math.inf))
        hyps, refs = (as_text(prediction, "prediction"),), (as_reference(reference, "reference"),)
        rate = Engine(self._plan, Argument("references", refs)).results([hyps])[0].macro
        return if_empty if math.isnan(rate) else rate

    def edits(
        self, predictions: Texts, references: References, *, every_pair: bool = False
    ) -> Edits:
        """The edits behind the result, with their places in the given texts.

        `every_pair` adds the insertions against empty references, whatever `empty_references` says.
        A reference with branches is given as the reading that was chosen.

        >>> (edit,) = Scorer("ser", normalize=True).edits(" བོད་ཡིག", "བོད་སྐད")
        >>> edit.op, edit.ref, edit.hyp, edit.hyp_span
        ('S', 'སྐད', 'ཡིག', (5, 8))
        """
        left, right = pair_arguments(predictions, references)
        texts = left.texts()
        edits = Engine(self._plan, right).edits(texts, every_pair)
        if not every_pair:
            announce(edits.result, right)
        return edits

    def tokens(self, texts: Reference | Iterable[Reference], side: Side = "reference") -> Tokens:
        """The units of texts on one `side`. A reference with branches takes the first of each."""
        check_choice("side", side, Side)
        given, plan = as_argument(texts, "texts"), self._plan
        if side == "prediction":
            return tokenize(given.texts(), self.segmenter, plan.normalize_prediction)
        plain = given.items
        if plan.branching(given):
            from tibwer.scoring.readings import first_readings

            plain = first_readings(plan, given)
        return tokenize(plain, self.segmenter, plan.normalize_reference)

    def __repr__(self) -> str:
        return f"<Scorer {self.signature}>"

    def __reduce__(self) -> tuple[Any, ...]:
        # Rebuilt from its plan, since another machine may have another SIMD path.
        return scorer_of, (self._plan,)


AnyMetric: TypeAlias = Metric | Level | Segmenter | Scorer


def scorer_of(plan: Plan) -> Scorer:
    """The scorer that follows a plan."""
    scorer = Scorer.__new__(Scorer)
    scorer._follow(plan)
    return scorer
