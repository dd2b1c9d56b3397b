"""Telling whether predictions belong to other rows than their own."""

from collections.abc import Collection, Iterable, Sequence
from functools import partial

from tibwer.model.arguments import Reference
from tibwer.model.lines import pick, spread
from tibwer.scoring.scorer import Scorer
from tibwer.text.segmenters import syllable_segment

_SHORTEST, _LONGEST = 20, 2000  # code points: fewer match by chance, and more say nothing new
_MUCH_BETTER = 0.75  # of its distance from its own reference
_DOUBTFUL, _RELATED = 0.45, 0.6  # of the longer text's length; unrelated texts are 0.7 apart

_SAMPLE, _TAIL = 1000, 10  # rows
_NEIGHBOURS = (1, -1, 2, -2)
_START = 10  # code points, by which a prediction finds a reference that is further away
_SEARCHED = 20_000  # rows at the end of a file. All are searched if most predictions are poor.
_REACHES = (2, 10)  # rows on either side. Short texts need the longer run to rule out chance.


def fits_another(
    predictions: Sequence[str],
    references: Sequence[Reference],
    pairs: Iterable[tuple[int, int]],
    shortest: int = _SHORTEST,
) -> dict[int, int]:
    """Keep the (row, other row) whose prediction is much nearer to the other row's reference."""

    def shared(row: int, other: int) -> int:
        said, wanted = predictions[row][:_LONGEST], str(references[other])[:_LONGEST]
        return len(set(syllable_segment(said)).intersection(syllable_segment(wanted)))

    every_row = range(len(references))
    pairs = [(row, other) for row, other in pairs if row in every_row and other in every_row]
    own = _doubtful(predictions, references, {row for row, _ in pairs})
    pairs = [(row, other) for row, other in pairs if row in own]
    pairs = [(row, other) for row, other in pairs if len(predictions[row]) >= shortest]
    return {
        row: other
        for (row, other), far in zip(pairs, _distances(predictions, references, pairs), strict=True)
        # A mantra whose repeats were miscounted is nearer to another row in length alone.
        if far < min(_MUCH_BETTER * own[row], _RELATED) and shared(row, other) > shared(row, row)
    }


def moved_rows(
    predictions: Sequence[str],
    references: Sequence[Reference],
    pairs: Iterable[tuple[int, int]],
    shortest: int = _SHORTEST,
) -> dict[int, int]:
    """Do as `fits_another`, but only where the other row has no good prediction of its own."""
    found = fits_another(predictions, references, pairs, shortest)
    doubtful = _doubtful(predictions, references, found.values())
    return {row: other for row, other in found.items() if other in doubtful}


def first_out_of_step(
    predictions: Sequence[str], references: Sequence[Reference], anywhere: bool
) -> tuple[int, int] | None:
    """Give the first (row, other row) of shuffled predictions, or of a run of shifted ones.

    Such a run is sought `anywhere`, or else only where a deleted cell leaves one: at the end.
    """
    moved = partial(moved_rows, predictions, references, shortest=1)
    every_row = range(len(references))
    tail = every_row[-_TAIL:]
    some = {*(spread(every_row, _SAMPLE) if anywhere else spread(every_row)), *tail}
    poor = _doubtful(predictions, references, some)
    searched = every_row if 4 * len(poor) > len(some) else every_row[-_SEARCHED:]
    far = moved(_by_start(predictions, references, poor, searched))
    sought = every_row if anywhere else tail
    near = moved((row, row + step) for row in poor if row in sought for step in _NEIGHBOURS)
    # Where many rows have one text, as when speakers read the same prompts, short runs are chance.
    is_varied = len({str(references[row]) for row in some}) > 0.8 * len(some)
    reaches = _REACHES if is_varied else _REACHES[-1:]
    reach = max(reaches)
    steps = {row: other - row for row, other in (far | near).items() if row in sought}
    for row, step in sorted(steps.items()):
        around = moved(_shifted(row - reach, row + reach, step))
        if any(_is_run(predictions, around, row, each) for each in reaches):
            # Only a sample was tried, so the run may begin some way before this row.
            since = row - reach - len(every_row) // 100 if anywhere else 0
            return min(moved(_shifted(since, row, step)).items())
    in_step = sum(_start(predictions[row]) == _start(references[row]) for row in some)
    # A model that recites a few sentences has many rows that fit the same reference.
    fitted = {str(references[other]) for other in far.values()}
    return min(far.items()) if len(fitted) > max(2, in_step, len(some) / 20) else None


def _shifted(first: int, last: int, step: int) -> list[tuple[int, int]]:
    return [(row, row + step) for row in range(first, last + 1)]


def _is_run(predictions: Sequence[str], moved: Collection[int], row: int, reach: int) -> bool:
    """Tell whether most rows within reach of this one have moved, with too much text for chance."""
    lengths = [len(predictions[each]) for each in moved if abs(each - row) <= reach]
    return len(lengths) > reach and sum(lengths) >= 3 * _SHORTEST


def _by_start(
    predictions: Sequence[str], references: Sequence[Reference], rows: Iterable[int], among: range
) -> list[tuple[int, int]]:
    """Pair each of the rows with the nearest whose reference starts as its prediction does."""
    starts = {row: start for row in rows if len(start := _start(predictions[row])) == _START}
    found: dict[str, list[int]] = {start: [] for start in starts.values()}
    for other, text in zip(among, pick(references, among) if found else (), strict=False):
        if (start := _start(text)) in found:
            found[start].append(other)
    return [
        (row, min(found[start], key=lambda other: abs(other - row)))
        for row, start in starts.items()
        if found[start]
    ]


def _start(text: Reference) -> str:
    return str(text).lstrip()[:_START]


def _doubtful(
    predictions: Sequence[str], references: Sequence[Reference], rows: Iterable[int]
) -> dict[int, float]:
    """Keep the rows whose prediction is far from its reference, with that distance."""
    pairs = [(row, row) for row in rows]
    found = zip(pairs, _distances(predictions, references, pairs), strict=True)
    return {row: distance for (row, _), distance in found if distance > _DOUBTFUL}


def _distances(
    predictions: Sequence[str], references: Sequence[Reference], pairs: list[tuple[int, int]]
) -> list[float]:
    """Give each pair's character edits over the length of its longer text."""
    if not pairs:
        return []
    hyps = [predictions[row][:_LONGEST] for row, _ in pairs]
    refs = [str(references[other])[:_LONGEST] for _, other in pairs]
    edits = Scorer("cer", empty_references="count")(hyps, refs).counts.edits.tolist()
    texts = zip(edits, hyps, refs, strict=True)
    return [count / max(len(hyp), len(ref), 1) for count, hyp, ref in texts]
