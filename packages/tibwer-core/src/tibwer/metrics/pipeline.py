"""From texts or tokens to a `Result`: pair, normalise, segment, align."""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import compress
from typing import Any, Literal, TypeAlias, TypedDict, Unpack

import numpy as np
from numpy.typing import NDArray

from tibwer.alignment.backends import Aligner, Backend, TieBreak
from tibwer.metrics.batches import map_batches, text_batches
from tibwer.metrics.records import Metric, make_segmenter
from tibwer.model.counts import LEFT_OUT
from tibwer.model.errors import check_choice, option, warn
from tibwer.model.inputs.rows import Rows, pair_rows
from tibwer.model.inputs.texts import Texts, checked_texts
from tibwer.model.inputs.tokens import as_segments
from tibwer.model.result import Result
from tibwer.model.settings import EmptyReferences, Settings
from tibwer.text.normalizer import Normalization, make_normalizer, normalize_pairs
from tibwer.text.segmenter import Segmenter
from tibwer.text.units import Units, number_tokens

Detail = Literal["full", "rates"]
Segments: TypeAlias = Iterable[Iterable[Hashable] | None] | Mapping[Any, Iterable[Hashable] | None]

_SEGMENTS_PER_BATCH = 1024

# Checking settings and spelling their signature would take much of a call on one pair.
_settings = lru_cache(maxsize=64, typed=True)(Settings)


class ScoringOptions(TypedDict, total=False):
    """The keyword options that every metric takes. `score` explains them."""

    tie_break: TieBreak
    empty_references: EmptyReferences
    cap: float | None
    workers: int | None


@dataclass(slots=True)
class _Job:
    """Pairs that are ready to segment, and how."""

    predictions: tuple[Any, ...]
    references: tuple[Any, ...]
    encode: Callable[[Sequence[Any]], Units]
    batches: list[slice]

    def align(
        self, aligner: Aligner, batch: slice
    ) -> tuple[NDArray[np.int32], int | None, tuple[str, ...]]:
        units = self.encode(self.predictions[batch] + self.references[batch])
        fallbacks = None if units.fallbacks is None else int(np.count_nonzero(units.fallbacks))
        return aligner.count(units.ids, units.offsets), fallbacks, units.caveats


def score(
    predictions: Texts,
    references: Texts,
    metric: Metric | Segmenter = "ser",
    *,
    normalize: Normalization = False,
    backend: Backend = "auto",
    detail: Detail = "full",
    tie_break: TieBreak = "insertion",
    empty_references: EmptyReferences = "skip",
    cap: float | None = None,
    workers: int | None = None,
    **segmenter_settings: Any,
) -> Result:
    """Score predictions against references: two strings, two iterables, or two mappings.

    `tie_break` says which of two equally cheap edits is reported. `empty_references` leaves such
    sentences out, counts their insertions in the micro rate, or raises. `cap` limits each
    sentence's rate. `workers` is a number of threads, and never changes the result. Other
    keywords go to the segmenter of a named metric.

    >>> score("བོད་ཡིག་སློབ།", "བོད་ཡིག་སློབ་སྦྱོང་།", metric="ser")["micro_ser"]
    0.25
    """
    left, right = pair_rows(predictions, references, ("predictions", "references"))
    normalizer = make_normalizer(normalize)
    hyps, refs = normalize_pairs(checked_texts(left), checked_texts(right), normalizer)
    segmenter = make_segmenter(metric, workers=workers, **segmenter_settings)
    description = normalizer.description if normalizer else "none"
    settings = _settings(
        segmenter.unit, segmenter.describe(), description, empty_references, cap, tie_break
    )
    kept = segmenter.screen(hyps, refs)
    right.items = refs
    if kept is not None:
        hyps, refs = _select(hyps, kept), _select(refs, kept)
    job = _Job(hyps, refs, segmenter.encode, text_batches(hyps, refs, segmenter))
    return _run(job, kept, right, settings, backend, detail, workers)


def score_segments(
    prediction_segments: Segments,
    reference_segments: Segments,
    unit: str = "wer",
    backend: Backend = "auto",
    detail: Detail = "full",
    **options: Unpack[ScoringOptions],
) -> Result:
    """Score sentences that are already tokens or ids. None on either side skips a sentence.

    >>> score_segments([["བོད་ཡིག", "སློབ"]], [["བོད་ཡིག", "སྦྱོང"]])["micro_wer"]
    0.5
    """
    names = ("prediction_segments", "reference_segments")
    left, right = pair_rows(prediction_segments, reference_segments, names)
    hyps, refs = _checked_segments(left), _checked_segments(right)
    if unknown := options.keys() - ScoringOptions.__optional_keys__:
        raise TypeError(f"score_segments() got an unexpected keyword argument {min(unknown)!r}")
    workers = options.pop("workers", None)
    settings = Settings(unit, f"segments({unit})", "none", **options)  # type: ignore[misc]
    kept = np.array([None not in pair for pair in zip(hyps, refs, strict=True)], bool)
    starts = range(0, max(1, int(kept.sum())), _SEGMENTS_PER_BATCH)
    batches = [slice(start, start + _SEGMENTS_PER_BATCH) for start in starts]
    job = _Job(_select(hyps, kept), _select(refs, kept), number_tokens, batches)
    right.items = refs
    return _run(job, kept, right, settings, backend, detail, workers)


def _checked_segments(rows: Rows) -> tuple[Any, ...]:
    return tuple(
        None if tokens is None else as_segments(tokens, rows.label(index))
        for index, tokens in enumerate(rows.items)
    )


def _select(items: tuple[Any, ...], kept: NDArray[np.bool_]) -> tuple[Any, ...]:
    return tuple(compress(items, kept.tolist()))


def _run(
    job: _Job,
    kept: NDArray[np.bool_] | None,
    references: Rows,
    settings: Settings,
    backend: Backend,
    detail: Detail,
    workers: int | None,
) -> Result:
    check_choice("detail", detail, Detail)
    parts = map_batches(job.align, job.batches, backend, settings.tie_break, workers)
    rows, fallbacks, notes = parts[0]
    if len(parts) > 1:
        rows = np.concatenate([part[0] for part in parts])
        fallbacks = None if fallbacks is None else sum(part[1] or 0 for part in parts)
        notes = tuple(dict.fromkeys(note for part in parts for note in part[2]))
    if len(rows) != len(job.references):
        raise ValueError(f"the segmenter {settings.metric} did not return units for every text")
    if kept is not None:
        aligned, rows = rows, np.tile(np.array([0, 0, 0, LEFT_OUT], np.int32), (len(kept), 1))
        rows[kept] = aligned
    result = Result(settings, rows, references.items, detail == "full", fallbacks, notes)
    if result["num_skipped"]:
        _report_empty_references(rows, references, settings.empty_references)
    for note in notes:
        warn(note)
    return result


def _report_empty_references(
    rows: NDArray[np.int32], references: Rows, policy: EmptyReferences
) -> None:
    empty = np.flatnonzero(rows[:, 3] == 0)
    if policy == "error" and len(empty):
        raise ValueError(
            f"{references.label(int(empty[0]))} is empty: it has no units to score; "
            'remove the row, or set empty_references to "skip" or "count"'
        )
    if policy == "skip" and len(uncharged := empty[rows[empty, 1] > 0]):
        warn(
            f"skipped {len(uncharged)} non-empty prediction(s) with an empty reference, first at "
            f"{references.label(int(uncharged[0]))}; {option('empty_references', 'count')} "
            "charges them"
        )
