"""The general aligner against its plain table, and against trying every branch."""

import random
from itertools import product

import numpy as np
import pytest

from tibwer.alignment.aligner import make_aligner
from tibwer.alignment.general import GeneralAligner
from tibwer.alignment.oracle import CLOSE, NEXT, NOTHING, OPEN, OPTIONAL, WILDCARD
from tibwer.model.tokens import Units

SPELLINGS = ["ab", "abc", "c", "bbbb"]
SIGNS = [OPTIONAL, OPTIONAL + 1, WILDCARD, NOTHING]


def batch(predictions, references):
    texts = [*predictions, *references]
    ids = np.array([step for text in texts for step in text], np.uint32)
    return Units(ids, np.cumsum([0, *map(len, texts)]), SPELLINGS.__getitem__)


def grow(rng, items, run, signs=(), depth=2):
    """A random reference as steps, and its readings in order: the branches taken, and the units."""
    steps, ways = [], [((), [])]
    for _ in range(rng.randint(0, items)):
        if depth and rng.random() < 0.4 and len(ways) < 12:
            ends = []
            for k in range(rng.randint(2, 3)):
                at = len(steps)
                inner, inner_ways = grow(rng, 2, run, signs, depth - 1)
                steps += [NEXT if k else OPEN, *inner]
                ends += [((at, *(at + 1 + i for i in taken)), units) for taken, units in inner_ways]
            steps.append(CLOSE)
        else:
            units = rng.choices([0, 1, 2] * 3 + list(signs), k=rng.choice(run))
            steps, ends = steps + units, [((), units)]
        ways = [(a + b, first + second) for (a, first), (b, second) in product(ways, ends)]
    return steps, ways


def garbled(units, rng):
    units = [unit % 4 for unit in units]
    for _ in range(rng.choice([0, 1, 3, 20])):
        at, size = rng.randint(0, len(units)), rng.choice([1, 1, 1, len(units) // 3])
        units[at : at + rng.choice([0, size])] = rng.choices(range(4), k=rng.choice([0, size]))
    return units


@pytest.mark.parametrize("costs", ["unit", "sclite"])
@pytest.mark.parametrize("tie_break", ["insertion", "deletion", "similar"])
def test_the_compiled_search_gives_the_moves_of_the_table(costs, tie_break):
    rng = random.Random(costs + tie_break)
    references = [grow(rng, 4, [1, 1, 2], SIGNS, rng.randint(1, 2))[0] for _ in range(25)]
    units = batch([rng.choices(range(4), k=rng.randint(0, 6)) for _ in references], references)
    fast, plain = (GeneralAligner(costs, tie_break, backend) for backend in ("fast", "python"))
    for ours, expected in zip(fast.trace(units), plain.trace(units), strict=True):
        assert ours.tolist() == expected.tolist()
    assert fast.choose(units).tolist() == plain.choose(units).tolist()


@pytest.mark.parametrize(("run", "cases"), [([1, 2], 80), ([1, 3, 63, 64, 65, 256, 300], 20)])
def test_the_choice_is_the_first_branch_with_the_fewest_edits(run, cases):
    rng, plain = random.Random(cases), make_aligner("fast", "insertion")
    for _ in range(cases):
        steps, ways = grow(rng, 5, run)
        prediction = garbled(rng.choice(ways)[1], rng)
        tried = batch([prediction] * len(ways), [units for _, units in ways])
        edits = plain.count(tried.ids, tried.offsets)[:, :3].sum(axis=1)
        pair = batch([prediction], [steps])
        assert tuple(np.flatnonzero(GeneralAligner().choose(pair))) == ways[edits.argmin()][0]
        assert GeneralAligner().trace(pair).counts()[0, :3].sum() == edits.min()


@pytest.mark.parametrize("tie_break", ["insertion", "deletion"])
def test_a_plain_reference_gets_the_edits_of_the_plain_aligner(tie_break):
    rng = random.Random(3)
    references = [rng.choices(range(3), k=size) for size in [0, 1, 5, 63, 64, 65, 257, 1100] * 3]
    units = batch([garbled(reference, rng) for reference in references], references)
    counts, edits = make_aligner("fast", tie_break).trace(units.ids, units.offsets)
    paths = GeneralAligner("unit", tie_break).trace(units)
    assert (paths.counts().tolist(), paths.edits().tolist()) == (counts.tolist(), edits.tolist())


def test_wildcards_absorb_long_stretches_of_a_long_prediction():
    first, junk, second = (random.Random(k).choices(range(4), k=700) for k in range(3))
    pair = batch([junk + first + junk + second[:-1]], [[WILDCARD, *first, WILDCARD, *second]])
    assert GeneralAligner().trace(pair).counts().tolist() == [[0, 0, 1, 1400]]


@pytest.mark.parametrize(
    "steps", [[OPEN], [CLOSE], [NEXT], [CLOSE, OPEN], [NOTHING + 1], [OPEN] * 65 + [CLOSE] * 65]
)
def test_steps_that_make_no_sense_are_refused(steps):
    with pytest.raises(ValueError, match="balanced"):
        GeneralAligner().trace(batch([[0]], [steps]))
