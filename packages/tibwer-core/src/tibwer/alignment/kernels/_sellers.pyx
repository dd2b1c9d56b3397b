"""Approximate search: the table of docs/algorithm.md with a first row of zeros (Sellers, 1980)."""

import numpy as np

from cpython.exc cimport PyErr_CheckSignals
from libc.stdint cimport int32_t, uint32_t, uint64_t


def distances_by_end(const uint32_t[::1] pattern, const uint32_t[::1] text):
    """Element j is the least distance from `pattern` to a stretch of `text` that ends at j.

    Keep the units small: a table is indexed by them.
    """
    cdef Py_ssize_t i, j, block, m = len(pattern), n = len(text)
    cdef uint32_t absent = 0
    for i in range(m):
        absent = max(absent, pattern[i] + 1)
    # After each block of 64 rows, element j + 1 is the step from column j to the next in its last.
    result = np.zeros(n + 1, np.int32)
    cdef int32_t[::1] steps = result
    cdef uint64_t[::1] rows_of = np.zeros(<Py_ssize_t>absent + 1, np.uint64)
    cdef uint64_t vp, vn, hp, hn, eq, d0, rises, falls
    cdef int last
    for block in range((m + 63) // 64):
        PyErr_CheckSignals()
        last = min(63, m - 64 * block - 1)
        for i in range(last + 1):
            rows_of[pattern[64 * block + i]] |= <uint64_t>1 << i
        vp, vn = ~<uint64_t>0, 0
        for j in range(n):
            rises, falls = steps[j + 1] > 0, steps[j + 1] < 0
            eq = rows_of[min(text[j], absent)] | falls
            d0 = (((eq & vp) + vp) ^ vp) | eq | vn
            hp, hn = vn | ~(d0 | vp), vp & d0
            steps[j + 1] = <int32_t>(hp >> last & 1) - <int32_t>(hn >> last & 1)
            hp, hn = hp << 1 | rises, hn << 1 | falls
            vp, vn = hn | ~(d0 | hp), d0 & hp
        for i in range(last + 1):
            rows_of[pattern[64 * block + i]] = 0
    steps[0] = m
    return np.cumsum(result, out=result)
