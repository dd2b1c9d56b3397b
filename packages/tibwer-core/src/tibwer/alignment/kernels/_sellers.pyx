"""Approximate search: the table of docs/algorithm.md with any first row (Sellers, 1980)."""

import numpy as np

from cpython.exc cimport PyErr_CheckSignals
from libc.stdint cimport int32_t, uint32_t, uint64_t


cdef enum:
    UNITS = 0x1000  # the table has a word for each unit up to the end of Tibetan
    SKIP = 3  # text that is passed over between lines costs one edit for this many units
    OPENING = 3  # and this many edits more, so that a slip at a line's end is not taken for it


cdef int advance(
    const uint32_t* pattern, Py_ssize_t m, const uint32_t* text, Py_ssize_t n, Py_ssize_t step,
    int32_t* row,
) except -1:
    """Turn a row of n + 1 cells into the row that is m below. A `step` of -1 reads backwards."""
    cdef uint64_t[UNITS] rows_of
    cdef uint64_t vp, vn, hp, hn, eq, d0, rises, falls
    cdef Py_ssize_t i, j, block
    cdef int last
    for i in range(UNITS):
        rows_of[i] = 0
    for j in range(n, 0, -1):  # between blocks, a cell holds the step from the cell before
        row[j] -= row[j - 1]
    for block in range((m + 63) // 64):
        PyErr_CheckSignals()
        last = min(63, m - 64 * block - 1)
        for i in range(last + 1):
            rows_of[pattern[step * (64 * block + i)] % UNITS] |= <uint64_t>1 << i
        vp, vn = ~<uint64_t>0, 0
        for j in range(n):
            rises, falls = row[j + 1] > 0, row[j + 1] < 0
            eq = rows_of[text[step * j] % UNITS] | falls
            d0 = (((eq & vp) + vp) ^ vp) | eq | vn
            hp, hn = vn | ~(d0 | vp), vp & d0
            row[j + 1] = <int32_t>(hp >> last & 1) - <int32_t>(hn >> last & 1)
            hp, hn = hp << 1 | rises, hn << 1 | falls
            vp, vn = hn | ~(d0 | hp), d0 & hp
        for i in range(last + 1):
            rows_of[pattern[step * (64 * block + i)] % UNITS] = 0
    row[0] += m
    for j in range(n):
        row[j + 1] += row[j]
    return 0


def distances_by_end(const uint32_t[::1] pattern, const uint32_t[::1] text):
    """Element j is the least distance from `pattern` to a stretch of `text` that ends at j.

    Units are compared by their last twelve bits, which tell Tibetan and Latin letters apart.
    """
    result = np.zeros(len(text) + 1, np.int32)
    cdef int32_t[::1] row = result
    cdef const uint32_t* first = &pattern[0] if len(pattern) else NULL
    advance(first, len(pattern), &text[0] if len(text) else NULL, len(text), 1, &row[0])
    return result


def place_lines(const uint32_t[::1] lines, list ends, const uint32_t[::1] text, bint free_ends):
    """The span in `text` of each line, in order, or None for one that is better left out.

    `ends` has where each line ends in `lines`. A line that is left out, and text that is passed
    over, cost less than their edits would. With `free_ends`, the text around all lines is free.
    """
    cdef Py_ssize_t k, j, best, n = len(text), count = len(ends), start, size
    cdef list starts = [0, *ends], spans = []
    if not all([0 <= starts[k] < ends[k] <= len(lines) for k in range(count)]):
        raise ValueError("ends must rise, within the lines")
    if n == 0:
        return [None] * count
    # For each line: the costs before it, after it, and after it or leaving it out.
    cdef int32_t[:, :, ::1] rows = np.zeros((count + 1, 3, n + 1), np.int32)
    cdef int32_t[::1] back = np.empty(n + 1, np.int32)
    for j in range(0 if free_ends else n + 1):
        rows[0, 0, j] = min(j, OPENING + j // SKIP)
    for k in range(count):
        start, size = starts[k], ends[k] - starts[k]
        rows[k, 1, :] = rows[k, 0, :]
        advance(&lines[start], size, &text[0], n, 1, &rows[k, 1, 0])
        best = 1 << 30
        for j in range(n + 1):
            rows[k, 2, j] = min(rows[k, 1, j], rows[k, 0, j] + 1 + size // SKIP)
            best = min(best, rows[k, 2, j] - j // SKIP)
            rows[k + 1, 0, j] = min(rows[k, 2, j], best + OPENING + j // SKIP)
    j = np.argmin(rows[count, 0]) if free_ends else n
    for k in range(count - 1, -1, -1):
        start, size, best = starts[k], ends[k] - starts[k], j
        if rows[k + 1, 0, j] < rows[k, 2, j]:
            while rows[k, 2, j] - j // SKIP + OPENING + best // SKIP != rows[k + 1, 0, best]:
                j -= 1
        if rows[k, 2, j] == rows[k, 0, j] + 1 + size // SKIP or j == 0:
            spans.append(None)
            continue
        # The line starts where its distance from here backwards adds up to the cost.
        for best in range(min(j, 3 * size + 64) + 1):
            back[best] = best
        advance(&lines[start + size - 1], size, &text[j - 1], best, -1, &back[0])
        size, best = best, 0
        for start in range(size + 1):
            if back[start] + rows[k, 0, j - start] <= back[best] + rows[k, 0, j - best]:
                best = start
        spans.append((j - best, j))
        j -= best
    return spans[::-1]
