"""The plain edit table: the definition that the compiled aligner must reproduce."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

OPERATIONS = "SID"
"""The letter of each operation code."""

SUBSTITUTION, INSERTION, DELETION = range(3)


def table_edits(
    ref: Sequence[int], hyp: Sequence[int], deletion_first: bool
) -> list[tuple[int, int, int]]:
    """The (operation, reference index, prediction index) of each edit, from left to right."""
    table = [list(range(len(hyp) + 1))]
    for i, unit in enumerate(ref, 1):
        above, row = table[-1], [i]
        for j, other in enumerate(hyp):
            row.append(min(above[j] + (unit != other), above[j + 1] + 1, row[j] + 1))
        table.append(row)

    edits = []
    i, j = len(ref), len(hyp)
    while i or j:
        cost = table[i][j]
        can_insert = j and cost == table[i][j - 1] + 1
        can_delete = i and cost == table[i - 1][j] + 1
        if i and j and cost == table[i - 1][j - 1] + (ref[i - 1] != hyp[j - 1]):
            i, j = i - 1, j - 1
            if ref[i] != hyp[j]:
                edits.append((SUBSTITUTION, i, j))
        elif can_insert and not (deletion_first and can_delete):
            j -= 1
            edits.append((INSERTION, i, j))
        else:
            i -= 1
            edits.append((DELETION, i, j))
    return edits[::-1]


class TableAligner:
    """`backend="python"`. Its time and memory grow with the product of the two lengths."""

    def __init__(self, deletion_first: bool) -> None:
        self.deletion_first = deletion_first

    def count(self, ids: NDArray[np.uint32], offsets: NDArray[np.int64]) -> NDArray[np.int32]:
        return self.trace(ids, offsets)[0]

    def trace(
        self, ids: NDArray[np.uint32], offsets: NDArray[np.int64]
    ) -> tuple[NDArray[np.int32], NDArray[np.int32]]:
        texts = [ids[start:stop].tolist() for start, stop in pairwise(offsets)]
        half = len(texts) // 2
        counts, edits = [], []
        for hyp, ref in zip(texts[:half], texts[half:], strict=True):
            found = table_edits(ref, hyp, self.deletion_first)
            operations = [edit[0] for edit in found]
            counts.append([*map(operations.count, range(3)), len(ref)])
            edits += found
        return np.array(counts, np.int32).reshape(-1, 4), np.array(edits, np.int32).reshape(-1, 3)
