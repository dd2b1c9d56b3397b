"""Small calls with plain options, which the whole pipeline would slow several times over."""

import math
from collections.abc import Callable
from operator import attrgetter
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from tibwer.alignment._compiled import CharacterRate, CompiledAligner
from tibwer.alignment.backends import simd_path
from tibwer.alignment.sequences import EditOperation, align
from tibwer.metrics.batches import BATCH_SIZE
from tibwer.metrics.options import OPTIONS, Options
from tibwer.metrics.references.suspicion import unread_marks
from tibwer.metrics.results import announce
from tibwer.model.inputs._measure import one_batch
from tibwer.model.inputs.rows import MAX_LENGTH, Rows
from tibwer.model.result import Result
from tibwer.model.settings import Settings
from tibwer.text.builtin import Characters, has_quick_routes
from tibwer.text.segmenter import Segmenter

_UNDERSTOOD = ("detail", "tie_break", "empty_references", "cap", "workers", "backend")
_others = attrgetter(*(name for name in OPTIONS if name not in _UNDERSTOOD))


class Shortcut:
    """Its methods give what the pipeline would, or None to leave the call to the pipeline."""

    rate: Callable[[str, str], float | None]

    def __init__(self, segmenter: Segmenter, options: Options) -> None:
        self._segmenter, self._options = segmenter, options
        self._characters = type(segmenter) is Characters
        self._aligning = options.tie_break == "deletion", simd_path()
        self._full, self._cap = options.detail == "full", float(options.cap or math.inf)
        compiled = CharacterRate(simd_path(), self._cap, MAX_LENGTH)
        self.rate = compiled.rate if self._characters else self._rate

    @classmethod
    def of(cls, segmenter: Segmenter, options: Options) -> Self | None:
        """None if any option is set that it does not know."""
        usable = has_quick_routes(segmenter) and _others(options) == _others(Options)
        known = options.tie_break in ("insertion", "deletion") and options.backend != "python"
        return cls(segmenter, options) if usable and known else None

    def result(self, predictions: object, references: object, settings: Settings) -> Result | None:
        if (texts := one_batch(predictions, references, BATCH_SIZE)) is None:
            return None
        hyps, refs = texts
        if unread_marks(refs):
            return None
        result = Result(settings, self._count(hyps, refs), refs, self._full)
        return announce(result, Rows("references", refs)) if result["num_skipped"] else result

    def operations(self, prediction: str, reference: str) -> list[EditOperation] | None:
        if one_batch(prediction, reference, BATCH_SIZE) is None:
            return None
        split = str if self._characters else self._segmenter.segment
        return align(split(reference), split(prediction), tie_break=self._options.tie_break)

    def __reduce__(self) -> tuple[Any, ...]:
        # Another machine may have another SIMD path.
        return Shortcut, (self._segmenter, self._options)

    def _rate(self, prediction: str, reference: str) -> float | None:
        if (texts := one_batch((prediction,), (reference,), BATCH_SIZE)) is None:
            return None
        ((substitutions, insertions, deletions, length),) = self._count(*texts).tolist()
        return min((substitutions + insertions + deletions) / length, self._cap) if length else None

    def _count(self, hyps: tuple[str, ...], refs: tuple[str, ...]) -> NDArray[np.int32]:
        aligner = CompiledAligner(*self._aligning)
        if self._characters:
            return aligner.count_texts(hyps, refs)
        units = self._segmenter.encode(hyps + refs)
        return aligner.count(units.ids, units.offsets)
