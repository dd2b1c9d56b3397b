"""The compiled general aligner. docs/algorithm.md explains it."""

import numpy as np

from cpython.exc cimport PyErr_CheckSignals
from libc.stdint cimport int32_t, int64_t, uint8_t, uint32_t, uint64_t
from libc.stdlib cimport free, malloc
from libc.string cimport memcpy

from tibwer.buffers cimport checked, data_of


cdef extern from *:
    """
    #define OPTIONAL_STEP (1u << 30)
    #define MARK_STEP(k) ((1u << 31) + k)
    """
    # As in oracle.py.
    const uint32_t OPTIONAL "OPTIONAL_STEP", OPEN "MARK_STEP(0)", NEXT "MARK_STEP(1)"
    const uint32_t CLOSE "MARK_STEP(2)", WILDCARD "MARK_STEP(3)", NOTHING "MARK_STEP(4)"

cdef enum:
    SUBSTITUTION, INSERTION, DELETION, MATCH, OMISSION, ABSORPTION

cdef enum:
    LONGEST_SPELLING = 32

include "rows.pxi"
include "search.pxi"


def in_first_reading(const uint32_t[::1] steps):
    """Which steps are units of the reading that takes the first branch of every choice."""
    found = np.zeros(len(steps), bool)
    cdef uint8_t* kept = <uint8_t*>data_of(found)
    cdef Py_ssize_t i, skipping = 0  # how many choices deep
    for i in range(len(steps)):
        if skipping:
            skipping += (steps[i] == OPEN) - (steps[i] == CLOSE)
        else:
            skipping, kept[i] = steps[i] == NEXT, steps[i] < OPEN
    return found


cdef class Search:
    """The memory for one batch. `general.py` checks the arguments."""

    cdef Work work
    cdef list arrays

    def __cinit__(self, prices, bint deletion_first, spellings):
        self.work.substitution, self.work.gap, self.work.omission, self.work.nothing = prices[:4]
        self.work.single = prices.single
        self.work.bit_parallel = prices[:4] == (1, 1, 0, 0)
        self.work.deletion_first = deletion_first
        self.arrays = [spellings]
        if spellings is not None:
            self.work.letters = <uint32_t*>data_of(spellings[0])
            self.work.spellings = <int64_t*>data_of(spellings[1])

    def __dealloc__(self):
        free(self.work.spare.memory)
        for k in range(MAX_ROWS):
            free(self.work.rows[k].memory)

    cdef void* zeros(self, size, dtype) except NULL:
        self.arrays.append(np.zeros(size + 1, dtype))
        return data_of(self.arrays[len(self.arrays) - 1])

    def run(
        self, const uint32_t[::1] ids, const int64_t[::1] offsets, const int64_t[::1] bounds,
        Py_ssize_t alphabet, bint choose_only,
    ):
        """Which steps open a branch that is taken, the moves, and how many each pair has."""
        cdef Work* work = &self.work
        cdef Text* text
        cdef Py_ssize_t k, count = len(bounds), longest = np.diff(offsets).max(initial=0)
        for k in range(2):
            text = &work.backwards if k else &work.forwards
            text.ref = <uint32_t*>self.zeros(longest, np.uint32)
            text.hyp = <uint32_t*>self.zeros(longest, np.uint32)
            text.fewest = <int64_t*>self.zeros(longest, np.int64)
            text.most = <int64_t*>self.zeros(longest, np.int64)
            text.ends = <int32_t*>self.zeros(longest, np.int32)
        work.matches = <uint64_t*>self.zeros(WORDS * alphabet, np.uint64)
        taken = np.zeros(len(ids), bool)
        moves, sizes = np.empty((len(ids), 3), np.int32), np.zeros(count, np.int64)
        cdef uint8_t* all_taken = <uint8_t*>data_of(taken)
        cdef int64_t[::1] moves_of = sizes
        cdef int32_t* later
        work.moves = <int32_t*>data_of(moves) + 3 * len(ids)
        with nogil:
            for k in range(count - 1, -1, -1):
                load(work, ids, &offsets[count + k], &offsets[k])
                work.taken, later = all_taken + offsets[count + k], work.moves
                search(work, bounds[k], choose_only)
                moves_of[k] = (later - work.moves) // 3
        return taken[offsets[count]:], moves[len(ids) - sizes.sum():], sizes


cdef int load(
    Work* work, const uint32_t[::1] ids, const int64_t* ref, const int64_t* hyp
) except -1 nogil:
    """Take the pair whose texts begin at these two offsets."""
    cdef Py_ssize_t k
    cdef uint32_t step
    work.m, work.n = ref[1] - ref[0], hyp[1] - hyp[0]
    for k in range(work.n):
        work.forwards.hyp[k] = work.backwards.hyp[work.n - 1 - k] = ids[hyp[0] + k]
    for k in range(work.m):
        step = work.forwards.ref[k] = ids[ref[0] + k]
        step = CLOSE if step == OPEN else OPEN if step == CLOSE else step
        work.backwards.ref[work.m - 1 - k] = step
    measure(&work.forwards, work.m, work.n)
    return measure(&work.backwards, work.m, work.n)


cdef int search(Work* work, int64_t bound, bint choose_only) except -1 nogil:
    cdef Row* rows = work.rows
    cdef Py_ssize_t j
    work.slack = work.single * (work.gap + 2 * work.nothing * work.m)
    work.reach = (bound + work.slack) // work.gap + 1
    first_row(work, &work.forwards, bound, rows)
    if choose_only:
        first_row(work, &work.backwards, bound, rows + 1)
        choose(work, 0, work.m, rows, rows + 1, bound, rows + 2)
    else:
        for j in range(walk(work, 0, work.m, rows, work.n, bound, rows + 1) - 1, -1, -1):
            note(work, INSERTION, 0, j)
    return 0
