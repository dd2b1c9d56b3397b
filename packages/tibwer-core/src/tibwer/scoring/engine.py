"""The engine, which takes any number of systems to their results against one set of references.

Only this module decides between the plain and the general aligner. `batches.py` is its plain half,
and `weighted.py` its general one. Modules that only some options need are imported on first use.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property, partial
from itertools import compress
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tibwer.alignment.aligner import Aligner, make_aligner
from tibwer.alignment.sequences import count_units, is_weighted
from tibwer.model._measure import rows_with
from tibwer.model.arguments import Argument
from tibwer.model.errors import InputError, option, warn
from tibwer.model.lines import pick
from tibwer.model.result import LEFT_OUT, Checksums, Result
from tibwer.model.settings import Settings
from tibwer.model.tokens import Tokens, number_tokens
from tibwer.scoring.batches import Counted, count_plain, map_batches, trace_plain
from tibwer.scoring.edits import Edits
from tibwer.scoring.options import Options
from tibwer.scoring.plan import Plan
from tibwer.scoring.spans import trace_back
from tibwer.text.normalize import LocalPasses, normalized

if TYPE_CHECKING:
    from tibwer.scoring.readings import Readings


class _Pairs(NamedTuple):
    """One system's texts and their references, each a plain text."""

    given: tuple[Sequence[str], Sequence[str]]
    """With the reading that was chosen in place of each reference that branches."""
    normalized: tuple[Sequence[str], Sequence[str]]
    kept: NDArray[np.bool_] | None
    """Which pairs the segmenter accepts, if not all."""

    def screened(self) -> tuple[Sequence[str], Sequence[str]]:
        """The normalised pairs that are to be aligned."""
        if self.kept is None:
            return self.normalized
        hyps, refs = (tuple(compress(side, self.kept.tolist())) for side in self.normalized)
        return hyps, refs


class Engine:
    """A plan applied to references, which are checked, normalised and parsed only once."""

    def __init__(self, plan: Plan, references: Argument) -> None:
        self._references, self._branching = references, plan.branching(references)
        # A reading is segmented to be chosen, and again to be scored.
        self._plan = plan.memoized() if self._branching else plan
        self._settings = plan.settings
        self._checksums = Checksums(references.items, plan.normalize_reference)
        self._readings: dict[bytes, Readings] = {}
        if self._branching and references.first_unusual() >= 0:
            comparing = (*plan.settings.comparing, "references:any_of")
            self._settings = replace(plan.settings, comparing=comparing)

    def results(self, systems: Sequence[Sequence[str]]) -> list[Result]:
        """Score each system. Its texts are checked, and as many as the references."""
        plan, normalize = self._plan, self._plan.normalize_reference
        as_given = plan.is_simple and not (self._branching or plan.has_signs)
        if systems and as_given and isinstance(normalize, LocalPasses):
            # Each batch is normalised as it is cut, so no second copy of the texts is made.
            counts = count_plain(plan, systems, self._references.items, normalize.compiled)
            return [self._result(each, None) for each in counts]
        pairs = [self._pair(texts) for texts in systems]
        shared = all(each.normalized[1] is self._normalized and each.kept is None for each in pairs)
        if pairs and shared and not self._weighted_rows(self._normalized):
            predictions = [each.normalized[0] for each in pairs]
            counts = count_plain(self._plan, predictions, self._normalized)
        else:
            counts = [self._count(*each.screened()) for each in pairs]
        return [self._result(*both) for both in zip(counts, (p.kept for p in pairs), strict=True)]

    def edits(self, predictions: Sequence[str], every_pair: bool = False) -> Edits:
        """The edits behind a system's result. `every_pair` adds those of empty references."""
        plan, pairs = self._plan, self._pair(predictions)
        hyps, refs = pairs.screened()
        if self._weighted_rows(refs):
            from tibwer.scoring.weighted import trace_weighted

            traced = trace_weighted(plan, hyps, refs)
        else:
            traced = trace_plain(plan, hyps, refs)
        result = self._result(traced.counted, pairs.kept)
        size, found = len(result.rates), traced.edits
        sentence = np.repeat(np.arange(size, dtype=np.int32), result.counts.edits)
        if not every_pair and result["num_skipped"]:
            counted = result.counted[sentence]
            sentence, found = sentence[counted], found[counted]
        sides = []
        for k, normalize in enumerate((plan.normalize_prediction, plan.normalize_reference)):
            offsets = np.zeros(size + 1, np.int64)
            offsets[1:][slice(None) if pairs.kept is None else pairs.kept] = traced.lengths[k]
            texts = pairs.given[k], pairs.normalized[k]
            places = traced.find_spans[k], partial(trace_back, normalize)
            sides.append(Tokens(*texts, traced.ids[k], offsets.cumsum(), traced.units, *places))
        op, ref_index, hyp_index = found.T
        return Edits(sentence, op, ref_index, hyp_index, sides[1], sides[0], result)

    @cached_property
    def _normalized(self) -> Sequence[str]:
        """The references, normalised. One with branches still has its marks."""
        texts = self._references.items
        texts = tuple(map(str, texts)) if self._branching else texts
        return normalized(texts, self._plan.normalize_reference)

    def _pair(self, predictions: Sequence[str]) -> _Pairs:
        plan, given, refs = self._plan, self._references.items, self._normalized
        hyps = normalized(predictions, plan.normalize_prediction)
        if (kept := plan.segmenter.screen(hyps, refs)) is not None:
            kept = np.asarray(kept, bool)
        if self._branching:
            given, refs = self._readings_of(kept).choose(hyps, refs)
        if plan.record.arrange:
            predictions = hyps = tuple(map(plan.record.arrange, hyps, refs))
        return _Pairs((predictions, given), (hyps, refs), kept)

    def _readings_of(self, kept: NDArray[np.bool_] | None) -> "Readings":
        from tibwer.scoring.readings import Readings

        key = b"" if kept is None else kept.tobytes()
        if key not in self._readings:
            self._readings[key] = Readings(self._plan, self._references, self._branching, kept)
        return self._readings[key]

    def _weighted_rows(self, references: Sequence[str]) -> Sequence[int]:
        """The pairs that need the general aligner. The plain one is several times faster."""
        plan = self._plan
        signed = rows_with(tuple(references), "(*") if plan.has_signs else []
        if plan.record.arrange and (signed or plan.options.costs != "unit"):
            raise InputError(
                f"{plan.record.name} ignores order, and so has no optional units, wildcards or "
                "sclite's costs; choose another metric"
            )
        return range(len(references)) if plan.is_weighted else signed

    def _count(self, predictions: Sequence[str], references: Sequence[str]) -> Counted:
        if not (rows := self._weighted_rows(references)):
            return count_plain(self._plan, [predictions], references)[0]
        from tibwer.scoring.weighted import count_weighted

        others = np.delete(np.arange(len(references)), rows).tolist()
        (hyps, refs), (plain_hyps, plain_refs) = (
            [tuple(pick(texts, part)) for texts in (predictions, references)]
            for part in (rows, others)
        )
        weighted = count_weighted(self._plan, hyps, refs)
        counts, failed, notes = Counted.join(
            [weighted, *count_plain(self._plan, [plain_hyps], plain_refs)]
        )
        order = np.argsort([*rows, *others])
        return Counted(counts[order], None if failed is None else failed[order], notes)

    def _result(self, counted: Counted, kept: NDArray[np.bool_] | None) -> Result:
        full = self._plan.options.detail == "full"
        return make_result(counted, kept, self._checksums, self._settings, full)


def count_tokens(
    options: Options, predictions: tuple[Any, ...], references: tuple[Any, ...]
) -> Counted:
    """Count the edits of sentences that are already tokens, and so have no plan."""

    def count(aligner: Aligner, batch: slice) -> Counted:
        units = number_tokens(predictions[batch] + references[batch])
        if is_weighted(options.tie_break, options.costs):
            return Counted(count_units(units, options.backend, options.tie_break, options.costs))
        return Counted(aligner.count(units.ids, units.offsets))

    batches = [slice(start, start + 1024) for start in range(0, len(references) or 1, 1024)]
    new_aligner = partial(make_aligner, options.backend, options.tie_break)
    return Counted.join(map_batches(count, batches, new_aligner, options.workers))


def make_result(
    counted: Counted,
    kept: NDArray[np.bool_] | None,
    checksums: Checksums,
    settings: Settings,
    full: bool,
) -> Result:
    """Make the result of all pairs from the counts of those that were `kept`, and so aligned."""
    rows, fallbacks, notes = counted
    failed = None
    if fallbacks is not None:
        aligned = np.arange(len(rows)) if kept is None else np.flatnonzero(kept)
        failed = np.repeat(aligned, fallbacks).tolist()
    if kept is not None:
        rows = np.tile(np.array([0, 0, 0, LEFT_OUT], np.int32), (len(kept), 1))
        rows[kept] = counted.rows
    return Result(settings, rows, checksums, full, failed, notes)


def announce(result: Result, references: Argument) -> Result:
    """Raise or warn of empty references, as the policy says, and pass on the segmenter's notes."""
    policy = result.settings.empty_references
    if result["num_skipped"] or policy == "error":
        rows = result._rows
        empty = np.flatnonzero(rows[:, 3] == 0)
        if policy == "error" and len(empty):
            raise InputError(
                f"{references.label(int(empty[0]))} is empty: it has no units to score; "
                "remove the row, or pass ",
                option("empty_references", "skip"),
                f" or {option('empty_references', 'count')}",
            )
        if result.settings.shortest_counted and len(uncharged := empty[rows[empty, 1] > 0]):
            warn(
                f"skipped {len(uncharged)} non-empty prediction(s) with an empty reference, first "
                f"at {references.label(int(uncharged[0]))}; "
                f"{option('empty_references', 'count')} charges them"
            )
    for note in result._notes:
        warn(note)
    return result
