"""The compiled aligner. docs/algorithm.md explains it."""

import numpy as np

from tibwer.buffers cimport data_of

include "workspace.pxi"
include "walk.pxi"
include "short_pairs.pxi"
include "band.pxi"
include "long_pairs.pxi"

# Looked up once, since a call on one pair would notice.
cdef object empty = np.empty, contiguous = np.ascontiguousarray
cdef object INT32 = np.dtype("int32"), INT64 = np.dtype("int64"), UINT32 = np.dtype("uint32")

cdef Path[MAX_PATHS] paths
PATHS = tuple([paths[k].name.decode() for k in range(find_paths(paths))])


cdef inline Pair make_pair(
    const uint32_t* ref, Py_ssize_t m, const uint32_t* hyp, Py_ssize_t n, bint deletion_first,
    Edit* edits,
) noexcept nogil:
    while m and n and ref[m - 1] == hyp[n - 1]:
        m -= 1
        n -= 1
    # Dropping a common prefix keeps the counts, but moves the edits.
    while edits == NULL and m and n and ref[0] == hyp[0]:
        ref += 1
        hyp += 1
        m -= 1
        n -= 1
    cdef bint transposed = n > m
    cdef uint64_t prefer_left = -<uint64_t>(deletion_first == transposed)
    if transposed:
        ref, hyp, m, n = hyp, ref, n, m
    return Pair(ref, hyp, transposed, prefer_left, m, n, 0, 0, 0, edits)


cdef int align_pairs(
    Workspace* work, const uint32_t* ids, const int64_t* offsets, Py_ssize_t count,
    bint deletion_first, int32_t* counts, Edit* edits,
) except -1 nogil:
    """Fill a row of `counts` for each pair, and `edits` with all their edits unless it is NULL."""
    cdef const int64_t* hyps = offsets
    cdef const int64_t* refs = offsets + count
    cdef Pair* pairs = <Pair*>reserve(&work.pairs, count * (sizeof(Pair) + sizeof(Pair*)))
    cdef Pair* pair
    cdef Edit* room = edits
    cdef Py_ssize_t k, m, n
    cdef uint32_t alphabet = 0
    for k in range(offsets[2 * count]):
        alphabet |= ids[k]
    work.by_unit = <uint64_t*>reserve(&work.table, 8 * (<size_t>alphabet + 1))

    for k in range(count):
        m, n = refs[k + 1] - refs[k], hyps[k + 1] - hyps[k]
        if edits != NULL:
            room += max(m, n)
        pairs[k] = make_pair(ids + refs[k], m, ids + hyps[k], n, deletion_first, room)
    align_short_pairs(work, pairs, count, <Pair**>(pairs + count))
    for k in range(count):
        pair = &pairs[k]
        if pair.i and pair.j:
            align_long_pair(work, pair)
        walk_edge(pair, 0, 0)
        counts[4 * k] = pair.substitutions
        counts[4 * k + 1] = pair.ups if pair.transposed else pair.lefts
        counts[4 * k + 2] = pair.lefts if pair.transposed else pair.ups
        counts[4 * k + 3] = refs[k + 1] - refs[k]
        if edits != NULL:
            room = pair.edits - edits_walked(pair)
            while room != pair.edits:
                edits[0] = room[0]
                edits += 1
                room += 1
    return 0


cdef class CompiledAligner:
    """Aligns batches of pairs, and keeps its memory between them. For one thread at a time."""

    cdef Workspace work
    cdef bint deletion_first
    cdef object poll

    def __cinit__(self, bint deletion_first, str path, poll=None):
        acquire(&self.work)
        self.work.path = paths[<Py_ssize_t>PATHS.index(path)]
        self.deletion_first = deletion_first
        self.poll = poll
        self.work.poll = <void*>poll

    def __dealloc__(self):
        release(&self.work)

    def count(self, ids, offsets):
        return self.run(ids, offsets, NULL)

    def trace(self, ids, offsets):
        edits = empty((len(ids), 3), INT32)
        counts = self.run(ids, offsets, <Edit*>data_of(edits))
        return counts, edits[:counts[:, :3].sum()].copy()

    cdef run(self, id_array, offset_array, Edit* edits):
        id_array, offset_array = contiguous(id_array, UINT32), contiguous(offset_array, INT64)
        if id_array.ndim != 1 or offset_array.ndim != 1:
            raise ValueError("ids and offsets must be flat arrays")
        cdef const uint32_t* ids = <uint32_t*>data_of(id_array)
        cdef const int64_t* offsets = <int64_t*>data_of(offset_array)
        cdef Py_ssize_t k, count = len(offset_array) // 2
        if len(offset_array) % 2 == 0 or offsets[0] != 0 or offsets[2 * count] != len(id_array):
            raise ValueError("offsets must run from 0 to len(ids), over two texts per pair")
        for k in range(2 * count):
            if not offsets[k] <= offsets[k + 1] < offsets[k] + (1 << 30):
                raise ValueError("offsets must not decrease, nor step by 2**30 or more")
        result = empty((count, 4), INT32)
        cdef int32_t* counts = <int32_t*>data_of(result)
        with nogil:
            align_pairs(&self.work, ids, offsets, count, self.deletion_first, counts, edits)
        return result
