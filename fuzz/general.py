"""Check the general aligner on random cases: python fuzz/general.py [CASES [SEED]].

Each case is compared with trying every reading in the plain aligner. One in a hundred also gets
optional units and wildcards, other costs and ties, and is compared move by move with the table.
"""

import random
import sys

import numpy as np

from tibwer.alignment.aligner import make_aligner
from tibwer.alignment.general import GeneralAligner
from tibwer.alignment.oracle import CLOSE, NEXT, NOTHING, OPEN, OPTIONAL, WILDCARD
from tibwer.model.tokens import Units

SPELLINGS = ["ab", "abc", "c", "bbbb"]
SHORT, LONG = [0, 1, 1, 2, 3], [0, 1, 2, 63, 64, 65, 130, 256, 300]
REFERENCES, PREDICTIONS = 100, 20  # in a round; the predictions are for each reference


def batch(predictions, references):
    texts = [*predictions, *references]
    offsets = np.cumsum([0, *map(len, texts)])
    return Units(np.concatenate(texts), offsets, SPELLINGS.__getitem__)


def array(units):
    return np.array(units, np.uint32)


def grow(rng, sizes, depth=2):
    """Steps, and their readings in order, each as the branches taken and the units."""
    steps, ways = [], [((), [])]
    for _ in range(rng.randint(1, 1 + 2 * depth)):
        ends = []
        if depth and len(ways) < 5 and rng.random() < 0.4:
            for k in range(rng.randint(2, 3)):
                at, (inner, inner_ways) = len(steps), grow(rng, sizes, depth - 1)
                steps += [NEXT if k else OPEN, *inner]
                ends += [((at, *(at + 1 + i for i in taken)), units) for taken, units in inner_ways]
            steps.append(CLOSE)
        else:
            ends.append(((), rng.choices(range(3), k=rng.choice(sizes))))
            steps += ends[0][1]
        ways = [(a + b, first + second) for a, first in ways for b, second in ends]
    return steps, ways


def garbled(units, rng):
    units = list(units)
    for _ in range(rng.choice([0, 1, 2, 6])):
        at, size = rng.randint(0, len(units)), rng.choice([1, 1, 2, len(units) // 3])
        units[at : at + rng.choice([0, size])] = rng.choices(range(4), k=rng.choice([0, size]))
    return array(units)


def against_every_reading(rng):
    predictions, references, ways = [], [], []
    for k in range(REFERENCES):
        steps, own = grow(rng, SHORT if k % 50 else LONG)
        predictions += [garbled(rng.choice(own)[1], rng) for _ in range(PREDICTIONS)]
        references += [array(steps)] * PREDICTIONS
        ways += [[(taken, array(units)) for taken, units in own]] * PREDICTIONS
    tried = batch(
        [prediction for prediction, own in zip(predictions, ways, strict=True) for _ in own],
        [units for own in ways for _, units in own],
    )
    edits = make_aligner("fast", "insertion").count(tried.ids, tried.offsets)[:, :3].sum(axis=1)
    starts = np.cumsum([0, *map(len, ways)])[:-1]
    fewest, best = np.divmod(
        np.minimum.reduceat(edits * len(edits) + np.arange(len(edits)), starts), len(edits)
    )
    firsts = np.cumsum([0, *map(len, references)]).tolist()
    chosen = zip(ways, (best - starts).tolist(), firsts, strict=False)
    expected = [first + step for own, k, first in chosen for step in own[k][0]]
    units = batch(predictions, references)
    assert np.flatnonzero(GeneralAligner().choose(units)).tolist() == expected
    assert np.array_equal(GeneralAligner().trace(units).counts()[:, :3].sum(axis=1), fewest)


def against_the_table(rng):
    predictions, references = [], []
    for _ in range(REFERENCES * PREDICTIONS // 100):
        steps, ways = grow(rng, SHORT[:4])
        signs = [OPTIONAL, OPTIONAL + 1, WILDCARD, NOTHING]
        references.append(array([rng.choice([s] * 12 + signs) if s < OPEN else s for s in steps]))
        predictions.append(garbled(rng.choice(ways)[1][:8], rng))
    units = batch(predictions, references)
    options = rng.choice(["unit", "sclite"]), rng.choice(["insertion", "deletion", "similar"])
    fast, plain = GeneralAligner(*options), GeneralAligner(*options, "python")
    assert all(map(np.array_equal, fast.trace(units), plain.trace(units)))
    assert np.array_equal(fast.choose(units), plain.choose(units))


if __name__ == "__main__":
    cases = int(sys.argv[1]) if sys.argv[1:] else 1_000_000
    seed = int(sys.argv[2]) if sys.argv[2:] else random.randrange(1 << 32)
    print(f"seed {seed}", flush=True)
    rng = random.Random(seed)
    for _ in range(0, cases, REFERENCES * PREDICTIONS):
        against_every_reading(rng)
        against_the_table(rng)
    print(f"{cases:,} cases agree")
