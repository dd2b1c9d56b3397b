"""The training texts as sparse matrices of features, with a row for each syllable."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array, vstack

from tibwer_segment._tagger import AFFIX_ROWS, WINDOW, RunTable, find_features

RUN_ON = 0.3  # how often a clause runs on into the next, as they do in speech


class Examples(NamedTuple):
    features: csr_array
    """A column for each row of weights, at each place in its window."""
    tags: np.ndarray
    has_affix: np.ndarray
    offsets: np.ndarray
    """Where each text begins."""

    def take(self, texts):
        lengths = self.offsets[texts + 1] - self.offsets[texts]
        offsets = np.append(0, np.cumsum(lengths))
        at = np.arange(offsets[-1]) + np.repeat(self.offsets[texts] - offsets[:-1], lengths)
        return Examples(self.features[at], self.tags[at], self.has_affix[at], offsets)


def jackknife(works, runs, parts, table_sizes, random):
    """The examples for the network and for the memory.

    Each work is cut into `parts`, and a part is graded by a lexicon that has not counted it. So the
    network learns how far the lexicon can be trusted on a new text. Each table gets a further row
    for each work, which stands for its annotators' habits.
    """
    clauses = [clause for work in works for clause in work]
    blocks, tags, has_affix, lengths = ([], []), [], [], []
    starts = np.cumsum([0, *map(len, works)])
    for number, work in enumerate(works):
        for start, stop in pairwise(starts[number] + len(work) * np.arange(parts + 1) // parts):
            counted = np.ones(len(clauses), bool)
            counted[start:stop] = False
            texts = run_on(clauses[start:stop], random)
            lexicon = RunTable(runs.keys, runs.rows(counted))
            found = find_features(lexicon, tuple(map("་".join, texts)))
            text_of = np.repeat(np.arange(len(texts)), list(map(len, texts)))
            for block, features, size in zip(blocks, found, table_sizes, strict=True):
                habits = np.stack([np.arange(len(text_of)), text_of * 0 + size + number], axis=1)
                block.append(spread(np.vstack([features, habits]), text_of, size + len(works)))
            rows = found[1][:, 1]
            has_affix.append(rows[rows < AFFIX_ROWS] > 0)
            tags += [tag for clause in clauses[start:stop] for tag in clause.tags]
            lengths += map(len, texts)
    rest = np.array(tags, np.uint8), np.concatenate(has_affix), np.cumsum([0, *lengths])
    return [Examples(vstack(block, "csr"), *rest) for block in blocks]


def run_on(clauses, random):
    texts = []
    for clause, chance in zip(clauses, random.random_sample(len(clauses)), strict=True):
        if not texts or chance >= RUN_ON:
            texts.append([])
        texts[-1] += clause.syllables
    return texts


def spread(features, text_of, rows):
    """Give each feature to the syllables of its window that are in the same text."""
    at, row = features.astype(np.int32).T[:, :, None]
    places = np.arange(WINDOW, dtype=np.int32)
    inside = np.pad(text_of, WINDOW // 2, constant_values=-1)[at + places] == text_of[at]
    where = (at + places - WINDOW // 2)[inside], (row * WINDOW + places)[inside]
    return csr_array((np.ones(inside.sum(), np.float32), where), (len(text_of), rows * WINDOW))
