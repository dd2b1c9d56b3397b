"""Telling whether a prediction belongs to another row."""

from collections.abc import Iterable, Sequence

from tibwer.alignment.sequences import distance
from tibwer.model.arguments import Reference
from tibwer.read.contents import spread
from tibwer.scoring.scorer import Scorer

_SHORTEST, _LONGEST = 20, 2000  # code points: fewer match by chance, and more say nothing new
_MUCH_BETTER = 0.75  # of its distance from its own reference
_DOUBTFUL, _RELATED = 0.45, 0.6  # of the longer text's length; unrelated texts are 0.7 apart
_START = 10  # code points, by which a prediction finds a reference that is far away
_STEPS = (1, -1, 2, -2)
_RUN = 3  # rows of five in a row. Fewer may be a mistake in the data, such as two swapped clips.


def fits_another(
    predictions: Sequence[str], references: Sequence[Reference], pairs: Iterable[tuple[int, int]]
) -> dict[int, int]:
    """Those (row, other row) whose prediction is much nearer to the other row's reference."""
    pairs = [(row, other) for row, other in pairs if 0 <= other < len(references) and other != row]
    starts = {row: predictions[row][:_LONGEST] for row, _ in pairs}
    rows = [row for row, start in starts.items() if len(start) >= _SHORTEST]

    def distances(rows: list[int], others: list[int]) -> list[float]:
        refs = [str(references[other])[:_LONGEST] for other in others]
        return _distances([starts[row] for row in rows], refs)

    own = dict(zip(rows, distances(rows, rows), strict=True))
    pairs = [(row, other) for row, other in pairs if own.get(row, 0) > _DOUBTFUL]
    far = distances([row for row, _ in pairs], [other for _, other in pairs])
    return {
        row: other
        for (row, other), apart in zip(pairs, far, strict=True)
        if apart < min(_MUCH_BETTER * own[row], _RELATED)
    }


def first_slipped(
    predictions: Sequence[str], references: Sequence[Reference]
) -> tuple[int, int] | None:
    """Find where a lost or added line put the following rows out of step, as (row, other row)."""

    def moved(rows: Iterable[int], steps: Iterable[int]) -> dict[int, int]:
        within = (row for row in rows if 0 <= row < len(references))
        pairs = ((row, row + step) for row in within for step in steps)
        return fits_another(predictions, references, pairs)

    # Most such runs last to the end of the file, so its last rows are always tried.
    every_row = range(len(references))
    some = [*spread(every_row), *every_row[-10:]]
    for row, other in moved(some, _STEPS).items():
        if len(moved(range(row - 2, row + 3), [other - row])) >= _RUN:
            # Only a sample was tried, so the run may begin some way before this row.
            since = max(0, row - 10 - len(references) // 20)
            return min(moved(range(since, row + 1), [other - row]).items())
    return None


def first_shuffled(
    predictions: Sequence[str], references: Sequence[Reference]
) -> tuple[int, int] | None:
    """Give the first (row, other row) of predictions that are in another order throughout."""
    starts = {row: _start(predictions[row]) for row in spread(range(len(references)))}
    in_step = sum(start == _start(references[row]) for row, start in starts.items())
    if 4 * in_step >= len(starts) and len(references) >= 1000:
        return None  # which spares a large file a pass through every reference
    wanted = {start: row for row, start in starts.items() if len(start) == _START}
    moved: dict[int, int] = {}
    for other, text in enumerate(references):
        if (row := wanted.pop(_start(text), None)) is not None and row != other:
            said, own, its = (str(t)[:200] for t in (predictions[row], references[row], text))
            moved |= {row: other} if 2 * distance(its, said) < distance(own, said) else {}
    return min(moved.items()) if len(moved) > max(2, in_step, len(starts) / 20) else None


def _start(text: Reference) -> str:
    return str(text).lstrip()[:_START]


def _distances(predictions: list[str], references: list[str]) -> list[float]:
    """Character edits over the length of the longer text."""
    edits = Scorer("cer", empty_references="count")(predictions, references).counts.edits
    texts = zip(edits.tolist(), predictions, references, strict=True)
    return [count / max(len(hyp), len(ref)) for count, hyp, ref in texts]
