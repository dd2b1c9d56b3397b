"""The scoring plan: what a metric and its options mean for the texts."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

from tibwer.alignment.aligner import Aligner, make_aligner
from tibwer.alignment.sequences import is_weighted
from tibwer.model._measure import rows_with
from tibwer.model.arguments import Argument
from tibwer.scoring.metrics import record_of
from tibwer.scoring.options import Options
from tibwer.text.cache import memoized
from tibwer.text.markup import MARK_STARTS, sparing_wildcards
from tibwer.text.normalize import Pass, Replace, make_normalizer, without_splits
from tibwer.text.segmenters import Segmenter, is_built_in


class Plan:
    """A metric's segmenter with checked options, and all that follows from the two."""

    def __init__(
        self, segmenter: Segmenter, options: Options, reading: tuple[str, ...] = ()
    ) -> None:
        """`reading` has the signature's fields for how the texts were read."""
        self.segmenter, self.options, self.record = segmenter, options, record_of(segmenter)
        steps = options.normalize
        normalizer = make_normalizer(without_splits(steps) if self.record.scores_gaps else steps)
        self.settings = options.settings(segmenter.unit, segmenter.describe(), normalizer)
        if reading:
            self.settings = replace(self.settings, reading=reading)

        self.normalize_prediction: Pass | None = normalizer.prediction if normalizer else None
        self.normalize_reference: Pass | None = normalizer.reference if normalizer else None
        # What `ignore` matches goes before the marks are read, since a tag may look like one.
        self.ignore: Pass | None = None
        if normalizer and options.markup and isinstance(steps, Mapping) and steps.get("ignore"):
            self.ignore = sparing_wildcards(Replace(steps["ignore"]))
            self.normalize_reference = sparing_wildcards(normalizer.reference)

        self.has_signs = options.markup == "sclite"
        """Whether a reading may hold optional units and wildcards."""
        self.keeps_nothing = (
            self.has_signs and options.costs == "sclite" and not self.record.scores_gaps
        )
        """Whether `@` stays in a reading, since sclite's ties depend on it."""
        tie_break = "insertion" if self.record.indivisible else options.tie_break
        self.is_weighted = is_weighted(tie_break, options.costs)
        """Whether every pair needs the general aligner."""
        self.built_in = segmenter if is_built_in(segmenter) else None
        self.is_simple = bool(self.built_in) and not (self.is_weighted or self.record.arrange)
        """Whether plain texts go straight to a compiled segmenter and the plain aligner."""

    def memoized(self, reading: tuple[str, ...] | None = None) -> "Plan":
        """The same plan, with a segmenter that is asked only once for each text."""
        reading = self.settings.reading if reading is None else reading
        return Plan(memoized(self.segmenter), self.options, reading)

    def new_aligner(self, poll: Callable[[], None] | None = None) -> Aligner:
        return make_aligner(self.options.backend, self.options.tie_break, poll)

    def branching(self, references: Argument) -> Sequence[int]:
        """Check the references, and list those that may be more than their own text."""
        if self.options.markup is None and references.first_unusual() < 0:
            return range(len(references.items) if self.options.equivalents else 0)
        texts = tuple(references.references())
        if self.options.equivalents:
            return range(len(texts))
        return rows_with(texts, MARK_STARTS[self.options.markup])
