"""From counts to rates in one pass, which keeps a call on a single pair quick."""

import numpy as np

from libc.math cimport NAN
from libc.stdint cimport int32_t, int64_t

from tibwer.buffers cimport data_of


def tally(rows, int shortest, double cap):
    """Each sentence's rate, and totals over those with at least `shortest` reference units.

    `rows` is a contiguous int32 array of four columns. Returns the rates, how many of them are
    defined, and the totals of the four columns.
    """
    if rows.nbytes != 16 * len(rows):
        raise ValueError("rows must have four int32 columns")
    rate_array = np.empty(len(rows))
    cdef const int32_t* counts = <int32_t*>data_of(rows)
    cdef double* rates = <double*>data_of(rate_array)
    cdef Py_ssize_t k, scored = 0
    cdef int64_t edits, length, substitutions = 0, insertions = 0, deletions = 0, units = 0
    for k in range(len(rows)):
        edits, length = counts[0] + counts[1] + counts[2], counts[3]
        rates[k] = min(<double>edits / length, cap) if length > 0 else NAN
        scored += length > 0
        if length >= shortest:
            substitutions += counts[0]
            insertions += counts[1]
            deletions += counts[2]
            units += length
        counts += 4
    return rate_array, scored, (substitutions, insertions, deletions, units)
