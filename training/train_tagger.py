"""Train the tagger. With no options this rebuilds the shipped model, byte for byte.

    python training/train_tagger.py ../shared/data/words/texts classical-1.npz

It needs tibwer-segment and SciPy. docs/tagger.md explains the model.
"""

import argparse
import hashlib
from pathlib import Path

import numpy as np
from experts import Memory, Network, teach
from gold import read_clauses
from matrices import jackknife
from runs import Runs

from tibwer_segment._tagger import AFFIX_ROWS, SHARED_ROWS, WINDOW

SUFFIX = ".jsonl.gz"
LIKE = "mila"  # its narrative and dialogue are the nearest to speech
PARTS = (2, 8)  # of each work, in alternate epochs: a lexicon that knows less of it, then more


def train(works, like, rounds, seed):
    """The arrays of a model. It follows the habits of work number `like`, unless that is None."""
    random = np.random.RandomState(seed)  # unlike a Generator's, its numbers are fixed for good
    clauses = [clause for work in works for clause in work]
    runs = Runs(clauses)
    sizes = runs.network_rows, SHARED_ROWS + len(runs.keys)
    views = [jackknife(works, runs, parts, sizes, random) for parts in PARTS]
    network = Network((sizes[0] + len(works)) * WINDOW, random)
    memory = Memory((sizes[1] + len(works)) * WINDOW)
    for expert, examples in zip((network, memory), zip(*views, strict=True), strict=True):
        teach(expert, examples * rounds, random)
    return {
        "keys": runs.keys,
        "rows": runs.rows(np.ones(len(clauses), bool)),
        "network": table(network.weights, sizes[0], like),
        "output": to_bytes(network.output.final().T),
        "memory": table(memory.weights, sizes[1], like),
    }


def table(weights, size, like):
    """A row for each feature, with a whole window in it."""
    rows = weights.final().reshape(-1, WINDOW * weights.exact.shape[1])
    if like is not None:
        rows[:AFFIX_ROWS] += rows[size + like]  # every syllable has just one of these
    return to_bytes(rows[:size])


def to_bytes(weights):
    return np.clip(np.rint(weights), -127, 127).astype(np.int8, order="C")


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    add = parser.add_argument
    add("texts", type=Path, help=f"a folder with a NAME{SUFFIX} for each work")
    add("model", type=Path, help="the file to write")
    add("--leave-out", metavar="NAME", help="a work to keep for testing")
    add("--like", metavar="NAME", help=f"whose habits to follow; by default {LIKE}'s")
    add("--rounds", type=int, default=5, help=f"each is {len(PARTS)} epochs")
    add("--seed", type=int, default=0)
    args = parser.parse_args()
    names = sorted(path.name.removesuffix(SUFFIX) for path in args.texts.glob(f"[!.]*{SUFFIX}"))
    for name in (args.leave_out, args.like):
        if name and name not in names:
            parser.error(f"{args.texts} has no {name}{SUFFIX}")
    names = [name for name in names if name != args.leave_out]
    if not names or args.rounds < 1:
        parser.error(f"training needs a round, and a file that ends in {SUFFIX} in {args.texts}")
    works = [read_clauses(args.texts / f"{name}{SUFFIX}") for name in names]
    like = names.index(args.like or LIKE) if (args.like or LIKE) in names else None
    arrays = train(works, like, args.rounds, args.seed)
    with open(args.model, "wb") as file:
        np.savez_compressed(file, **arrays)
    content = args.model.read_bytes()
    print(f"{args.model}: {len(content):,} bytes, SHA-256 {hashlib.sha256(content).hexdigest()}")


if __name__ == "__main__":
    main()
