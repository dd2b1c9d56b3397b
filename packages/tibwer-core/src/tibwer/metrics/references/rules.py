"""What a scorer's metric and options mean for its texts."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

from tibwer.alignment.backends import Aligner, make_aligner
from tibwer.alignment.general.aligner import GeneralAligner
from tibwer.metrics.options import Options
from tibwer.metrics.records import MetricRecord, record_of
from tibwer.text.builtin import SYLLABLE_DELIMITERS
from tibwer.text.markup import STARTS, cuts, parse, sclite
from tibwer.text.markup._scan import rows_with
from tibwer.text.markup.any_of import AnyOf
from tibwer.text.markup.tree import Branch
from tibwer.text.normalizer import Normalizer, make_normalizer, without_splits
from tibwer.text.passes import Pass, Replace
from tibwer.text.segmenter import Segmenter

_SCORE_GAPS = ("cer", "stack")
_LETTER = rf"[^\s{SYLLABLE_DELIMITERS}(){{}}/>]"
_IN_A_SYLLABLE = re.compile(
    rf"(?<={_LETTER})\((?={_LETTER})([^()]*)\)|\(([^()]*)(?<={_LETTER})\)(?={_LETTER})"
)
_LONE_NOTHING = re.compile(rf"(?<!\S){sclite.NOTHING}(?!\S)")


@dataclass(frozen=True)
class Rules:
    record: MetricRecord
    options: Options
    segmenter: Segmenter
    normalizer: Normalizer | None

    @classmethod
    def of(cls, segmenter: Segmenter, options: Options) -> Self:
        record, steps = record_of(segmenter), options.normalize
        steps = without_splits(steps) if record.name in _SCORE_GAPS else steps
        return cls(record, options, segmenter, make_normalizer(steps))

    @cached_property
    def normalize_prediction(self) -> Pass | None:
        return self.normalizer.prediction if self.normalizer else None

    @cached_property
    def normalize(self) -> Pass | None:
        """For a reference."""
        if self.normalizer and self.ignore:
            return sclite.sparing_wildcards(self.normalizer.reference)
        return self.normalizer.reference if self.normalizer else None

    @cached_property
    def scores_gaps(self) -> bool:
        """Whether spaces and tseks are units."""
        return self.record.name in _SCORE_GAPS

    @cached_property
    def has_signs(self) -> bool:
        """Whether a reading may hold optional units and wildcards."""
        return self.options.markup == "sclite"

    @cached_property
    def keeps_nothing(self) -> bool:
        """Whether `@` stays in a reading, since sclite's ties depend on it."""
        return self.has_signs and self.options.costs == "sclite" and not self.scores_gaps

    @cached_property
    def cuts(self) -> list[cuts.Cut]:
        """Where a text can be cut without changing its units, from the safest place on."""
        patterns = [cuts.CLAUSE, cuts.SYLLABLE, cuts.AT_DELIMITER]
        if self.record.name == "whitespace":
            patterns = [cuts.CLAUSE, cuts.AT_SPACE]
        elif self.record.name in ("cer", "stack", "ser", "bag"):
            patterns = patterns[1:]
        if self.record.name in ("ser", "whitespace") and not self.normalize:
            patterns = patterns[-1:]
        return [cuts.Cut(pattern, self.has_signs) for pattern in patterns]

    @cached_property
    def aligner(self) -> GeneralAligner:
        return GeneralAligner(self.options.costs, self.options.tie_break, self.options.backend)

    def plain_aligner(self, poll: Callable[[], None] | None) -> Aligner:
        return make_aligner(self.options.backend, self.options.tie_break, poll)

    def branching(self, references: Sequence[str]) -> Sequence[int]:
        """The rows whose reference may be more than its own text."""
        if self.options.equivalents:
            return range(len(references))
        if not self.options.markup and not isinstance(references, tuple):
            return ()  # lines that are still in their file
        return rows_with(tuple(references), STARTS[self.options.markup], AnyOf)

    @cached_property
    def ignore(self) -> Pass | None:
        """What `ignore` matches goes before the marks are read, since a tag may look like one."""
        steps = self.options.normalize
        if not (self.options.markup and isinstance(steps, Mapping) and steps.get("ignore")):
            return None
        return sclite.sparing_wildcards(Replace(re.compile(steps["ignore"])))

    def parse(self, reference: str) -> Branch:
        """Part of a unit cannot be left out for free, so `ཀ(ས)` is read as `ཀ{ས/@}`."""
        if isinstance(reference, AnyOf):
            return [tuple(map(self.parse, reference.options))]
        if self.ignore:
            reference = self.ignore(reference)
        tree = parse(reference, self.options.markup)
        if "(" in reference and self.has_signs and self.record.name != "cer":
            return parse(_IN_A_SYLLABLE.sub(r"{\1\2/@}", reference), "sclite")
        return tree

    def finish(self, reading: str) -> str:
        if sclite.NOTHING not in reading:
            return reading
        return sclite.close_gaps(_LONE_NOTHING.sub("@", reading) if self.keeps_nothing else reading)
