"""Draws the random resamples and swaps.

Published figures depend on this stream: `integers(0, n)` for each resample, then, after all the
resamples, `random() < 0.5` for each swap. How it is cut into chunks does not change it.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from tibwer_stats.labels import Floats, Indices
from tibwer_stats.samples import Sample, ratio

Times: TypeAlias = NDArray[Any]
"""How many times each iteration takes each column."""

_LARGEST_PUBLISHED = 20_000
"""Up to this many sentences, a seed gives the same draws as in tibetan-wer."""

_CHUNK = 1 << 17  # numbers drawn at once: few enough to stay in the processor's cache
_BINOMIAL_COST = 8  # drawing one count takes about as long as drawing this many sentences
_MOST_CACHED = 1 << 26  # bytes of shared draws

_CACHE: ContextVar[dict[str, tuple[list[Times], Any]] | None] = ContextVar("draws", default=None)


@contextmanager
def sharing_draws() -> Iterator[None]:
    """Reuse random draws among samples of one size and seed, which changes no figure."""
    before = _CACHE.set({})
    try:
        yield
    finally:
        _CACHE.reset(before)


class Draws:
    """One stream of draws. Each method returns a row per system and a column per iteration."""

    def __init__(
        self, n_iterations: int, seed: int | np.random.Generator | None, chunk_size: int = 500
    ) -> None:
        self._iterations, self._chunk_size = n_iterations, chunk_size
        self._rng = np.random.default_rng(seed)

    def resample(self, sample: Sample) -> Floats:
        """Return the rates after drawing as many sentences again, with replacement."""
        if (sample.weights == 1).all():
            return _skip_zeros(self._resampled_sums, sample.values) / sample.size
        sums = _skip_zeros(self._resampled_sums, np.vstack(sample))
        return ratio(*np.split(sums, [len(sample.values)]))

    def flip(self, table: Floats) -> Floats:
        """Sum each row after negating a random half of the columns.

        The difference of two rows is then that of two systems which swapped those sentences.
        """
        return _skip_zeros(self._flipped_sums, table)

    def _flipped_sums(self, table: Floats) -> Floats:
        rng, n = self._rng, table.shape[1]
        if n > _LARGEST_PUBLISHED:
            # A sign that is about to be drawn does not matter, and without it more values repeat.
            table = table * np.where(table[0] < 0, -1, 1)
        if repeated := _count_repeats(table):
            kinds, counts = repeated
            m = len(counts)
            negated = self._run(m, lambda k: _sums(kinds, rng.binomial(counts, 0.5, (k, m))))
        else:
            negated = self._shared_sums(table, "flips", lambda k: rng.random((k, n)) < 0.5)
        sums: Floats = table.sum(axis=1, keepdims=True) - 2 * negated
        return sums

    def _resampled_sums(self, table: Floats) -> Floats:
        rng, n = self._rng, table.shape[1]
        if repeated := _count_repeats(table):
            kinds, counts = repeated
            shares = counts / n
            return self._run(len(shares), lambda k: _sums(kinds, rng.multinomial(n, shares, k)))

        def taken(k: int) -> Floats:
            drawn = rng.integers(0, n, (k, n))
            return np.array([row.take(drawn).sum(axis=1) for row in table])

        def counted(k: int) -> Times:
            drawn = rng.integers(0, n, (k, n)) + np.arange(0, k * n, n)[:, None]
            return np.bincount(drawn.ravel(), minlength=k * n).reshape(k, n)

        # Taking is quicker for one system, and it rounds as tibetan-wer does.
        return (
            self._run(n, taken) if len(table) <= 2 else self._shared_sums(table, "counts", counted)
        )

    def _shared_sums(self, table: Floats, kind: str, draw: Callable[[int], Times]) -> Floats:
        n, stream, cache = table.shape[1], self._rng.bit_generator, _CACHE.get()
        key = repr((kind, n, self._iterations, stream.state))
        if cache is not None and key not in cache:
            held = sum(chunk.nbytes for chunks, _ in cache.values() for chunk in chunks)
            if held + n * self._iterations <= _MOST_CACHED:
                # No sentence is ever drawn 256 times in one resample.
                cache[key] = [draw(k).astype(np.uint8) for k in self._chunks(n)], stream.state
        if cache is None or key not in cache:
            return self._run(n, lambda k: _sums(table, draw(k)))
        chunks, stream.state = cache[key]
        return np.hstack([_sums(table, chunk) for chunk in chunks])

    def _run(self, width: int, draw: Callable[[int], Floats]) -> Floats:
        return np.hstack(list(map(draw, self._chunks(width))))

    def _chunks(self, width: int) -> list[int]:
        step = max(1, min(self._chunk_size, _CHUNK // width))
        return [min(step, self._iterations - start) for start in range(0, self._iterations, step)]


class FurtherDraws(Draws):
    """Swaps beyond the published stream, which are quicker as one random byte signs 8 columns."""

    def _flipped_sums(self, table: Floats) -> Floats:
        signs = 1.0 - 2 * np.unpackbits(np.arange(256, dtype=np.uint8)[:, None], axis=1)
        sums = np.zeros((self._iterations, len(table)))
        for block in np.split(table.T, range(8, table.shape[1], 8)):
            drawn = self._rng.integers(0, 256, self._iterations, np.uint8)
            sums += (signs[:, : len(block)] @ block).take(drawn, axis=0)
        return np.ascontiguousarray(sums.T)


def _skip_zeros(sum_rows: Callable[[Floats], Floats], table: Floats) -> Floats:
    """Apply `sum_rows`, but not to rows of zeros, which sum to zero in any draw."""
    live = np.append(True, table[1:].any(axis=1))
    found = sum_rows(table[live])
    sums = np.zeros((len(table), found.shape[1]))
    sums[live] = found
    return sums


def _sums(table: Floats, times: Times) -> Floats:
    """Sum each row in each iteration, taking each column so many `times`."""
    # Not `@`: on a busy machine, waiting for BLAS's threads makes it ten times slower.
    sums: Floats = np.einsum("rc,ic->ri", np.ascontiguousarray(table), times.astype(float))
    return sums


def _count_repeats(table: Floats) -> tuple[Floats, Indices] | None:
    """Count the distinct columns, if drawing those counts is quicker than drawing sentences.

    Sentences with equal scores are interchangeable, so the distribution is the same.
    """
    n = table.shape[1]
    if n <= _LARGEST_PUBLISHED:
        return None
    kinds = np.zeros(n, np.int64)
    for row in table:
        # Rounded, since 0.3 - 0.1 and 0.5 - 0.3 differ in their last bit.
        rounded = np.round(row / (np.abs(row).max() or 1), 13)
        key = kinds * n + np.unique(rounded, return_inverse=True)[1]
        _, first, kinds = np.unique(key, return_index=True, return_inverse=True)
        if len(first) * _BINOMIAL_COST > n:
            return None
    return table[:, first], np.bincount(kinds)
