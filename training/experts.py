"""The two halves of the model. Each learns alone, to beat every wrong tagging by a margin.

Whatever is summed is a whole number, so no sum depends on its order, and the other steps are ones
that IEEE 754 defines exactly. That is why a seed should give the same weights on any machine.
"""

import numpy as np
from runs import SYLLABLE_ROWS
from scipy.sparse import csr_array

from tibwer_segment._tagger import HIDDEN, NETWORK_SCALE, SCORES, WINDOW, Tag, best_tags

BATCH = 100  # texts

TAG_SCORES = np.c_[np.tile(np.eye(4), (2, 1)), np.arange(8) >= Tag.CUT].astype(np.int32)
"""Which of a syllable's scores each tag adds up."""


class Weights:
    """Rows trained by AdaGrad, within the range of a signed byte."""

    def __init__(self, initial, rate, prior, dropout):
        """`prior` damps a row's first steps. `dropout` is how often it is left out, in 256ths."""
        self.exact = initial.astype(np.float32)
        self.whole = self.exact.copy()
        self._rate, self._squares = rate, np.full(len(initial), float(prior))
        self._dropout = np.full(len(initial), dropout, np.uint8)

    def kept(self, rows, random):
        chances = np.frombuffer(random.bytes(rows.size), np.uint8).reshape(rows.shape)
        return chances >= self._dropout[rows]

    def descend(self, rows, gradient, pace):
        self._squares[rows] += np.square(gradient, dtype=np.float64).sum(axis=1)
        step = (self._rate * pace / np.sqrt(self._squares[rows])).astype(np.float32)
        moved = np.clip(self.exact[rows] - gradient * step[:, None], -127, 127)
        self.exact[rows], self.whole[rows] = moved, np.rint(moved)

    def descend_through(self, features, gradient, pace):
        """Given the gradient of `features @ self.whole`."""
        rows, columns = np.unique(features.indices, return_inverse=True)
        used = csr_array((features.data, columns, features.indptr), (len(gradient), len(rows)))
        self.descend(rows, used.T @ gradient.astype(np.float32), pace)

    def final(self):
        """Shrunk, since nothing is left out once training ends."""
        return self.exact * (1 - self._dropout[:, None] / 256)


class Memory:
    """A linear model of the syllables and pairs around a syllable. It is best on familiar text."""

    MARGIN = 64

    def __init__(self, rows):
        self.weights = Weights(np.zeros((rows, SCORES)), rate=6, prior=2, dropout=64)

    def learn(self, batch, pace, random):
        wrong, gradient = mistakes(batch.features @ self.weights.whole, batch, self.MARGIN)
        self.weights.descend_through(batch.features[wrong], gradient, pace)


class Network:
    """One hidden layer over spelling, syllables and grades. It is best on unfamiliar text."""

    MARGIN = 24 * NETWORK_SCALE

    def __init__(self, rows, random):
        dropout = np.where(np.arange(rows) < SYLLABLE_ROWS * WINDOW, 38, 76)
        initial = random.randint(-3, 4, (rows, HIDDEN), np.int8)
        self.weights = Weights(initial, rate=14, prior=4096, dropout=dropout)
        initial = random.randint(-24, 25, (HIDDEN, SCORES), np.int8)
        self.output = Weights(initial, rate=3, prior=1, dropout=64)

    def learn(self, batch, pace, random):
        hidden = np.maximum(batch.features @ self.weights.whole, 0, dtype=np.float64)
        hidden *= self.output.kept(np.broadcast_to(np.arange(HIDDEN), hidden.shape), random)
        wrong, gradient = mistakes(hidden @ self.output.whole, batch, self.MARGIN)
        hidden = hidden[wrong]
        back = (gradient @ self.output.whole.T) * (hidden > 0)
        self.weights.descend_through(batch.features[wrong], back, pace)
        self.output.descend(slice(None), hidden.T @ gradient, pace)


def mistakes(scores, batch, margin):
    """The syllables whose gold tags do not win by the margin, and the gradient of their scores."""
    gold = TAG_SCORES[batch.tags]
    scores = scores.astype(np.int32) - margin * gold
    scores[gold[:, Tag.CUT] == 0, Tag.CUT] += margin
    scores[~batch.has_affix, Tag.CUT] = 0
    found = best_tags(scores, batch.offsets)
    wrong = np.flatnonzero(found != batch.tags)
    return wrong, TAG_SCORES[found[wrong]] - gold[wrong]


def teach(expert, epochs, random):
    """Go through each of `epochs`, a list of `Examples`, slowing to a stop in the second half."""
    for epoch, examples in enumerate(epochs):
        order = random.permutation(len(examples.offsets) - 1)
        for start in range(0, len(order), BATCH):
            batch = examples.take(order[start : start + BATCH])
            batch.features.data *= expert.weights.kept(batch.features.indices, random)
            left = 1 - (epoch + start / len(order)) / len(epochs)
            expert.learn(batch, min(1, 2 * left), random)
