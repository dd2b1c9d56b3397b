"""From counts to rates in one pass, which keeps a call on a single pair quick."""

import numpy as np

from libc.math cimport NAN
from libc.stdint cimport int32_t, int64_t

from tibwer.buffers cimport data_of


def tally(const int32_t[:, ::1] counts, int shortest, double cap):
    """Each sentence's rate, and totals over those with at least `shortest` reference units.

    Returns the rates, how many of them are defined, and the totals of the four columns.
    """
    rate_array = np.empty(counts.shape[0])
    cdef double* rates = <double*>data_of(rate_array)
    cdef Py_ssize_t k, scored = 0
    cdef int64_t edits, length, substitutions = 0, insertions = 0, deletions = 0, units = 0
    for k in range(counts.shape[0]):
        edits, length = counts[k, 0] + counts[k, 1] + counts[k, 2], counts[k, 3]
        rates[k] = min(<double>edits / length, cap) if length > 0 else NAN
        scored += length > 0
        if length >= shortest:
            substitutions += counts[k, 0]
            insertions += counts[k, 1]
            deletions += counts[k, 2]
            units += length
    return rate_array, scored, (substitutions, insertions, deletions, units)
