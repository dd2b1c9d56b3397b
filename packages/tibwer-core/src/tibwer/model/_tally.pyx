"""From counts to rates in one pass, which keeps a small call quick."""

import numpy as np

from libc.math cimport NAN
from libc.stdint cimport int32_t, int64_t

from tibwer.buffers cimport data_of

cdef object empty = np.empty


def tally(rows, int shortest, double cap, bint rates_empty):
    """Each sentence's rate, and totals over those with at least `shortest` reference units.

    `rows` is a contiguous int32 array of four columns. With `rates_empty`, an empty reference
    scores 0 or 1. Returns the rates, how many are defined, the micro and macro rates, and S/I/D.
    """
    cdef Py_ssize_t k, scored = 0, count = len(rows)
    if rows.nbytes != 16 * count:
        raise ValueError("rows must have four int32 columns")
    rate_array = empty(count)
    cdef const int32_t* counts = <int32_t*>data_of(rows)
    cdef double* rates = <double*>data_of(rate_array)
    cdef int64_t edits, length, substitutions = 0, insertions = 0, deletions = 0, units = 0
    for k in range(count):
        edits, length = counts[0] + counts[1] + counts[2], counts[3]
        rates[k] = NAN
        if length > 0 or (length == 0 and rates_empty):
            rates[k] = min(<double>edits / length if length else <double>(edits > 0), cap)
            scored += 1
        if length >= shortest:
            substitutions += counts[0]
            insertions += counts[1]
            deletions += counts[2]
            units += length
        counts += 4
    cdef double total
    if scored == count <= 128:
        total = add_few(rates, count)
    else:
        total = (rate_array if scored == count else rate_array[~np.isnan(rate_array)]).sum()
    return (
        rate_array,
        scored,
        <double>(substitutions + insertions + deletions) / units if units else NAN,
        total / scored if scored else NAN,
        (substitutions, insertions, deletions),
    )


cdef double add_few(const double* values, Py_ssize_t count) noexcept:
    """NumPy's sum of up to 128 values. Its order gives published figures to the last digit."""
    cdef double[8] sums = [0, 0, 0, 0, 0, 0, 0, 0]
    cdef Py_ssize_t k, whole = count - count % 8
    for k in range(whole):
        sums[k % 8] += values[k]
    cdef double total = (sums[0] + sums[1]) + (sums[2] + sums[3])
    total += (sums[4] + sums[5]) + (sums[6] + sums[7])
    for k in range(whole, count):
        total += values[k]
    return total
