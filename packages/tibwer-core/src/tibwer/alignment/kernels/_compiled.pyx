"""The compiled aligner. docs/algorithm.md explains it."""

import numpy as np

cimport cython
from cpython.ref cimport PyObject

from tibwer.buffers cimport (
    copy_text, data_of, fetch_ahead, is_str, item_of, length_of, same_text
)

include "workspace.pxi"
include "walk.pxi"
include "windows.pxi"
include "short_pairs.pxi"
include "band.pxi"
include "long_pairs.pxi"
include "routes.pxi"
include "strings.pxi"

# Looked up once, since a call on one pair would notice.
cdef object empty = np.empty, contiguous = np.ascontiguousarray
cdef object INT32 = np.dtype("int32"), INT64 = np.dtype("int64"), UINT32 = np.dtype("uint32")

cdef Path[MAX_PATHS] paths
PATHS = tuple([paths[k].name.decode() for k in range(find_paths(paths))])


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

    def count(self, ids, offsets, Py_ssize_t systems=1):
        return self.run(ids, offsets, systems, NULL)

    def count_texts(self, tuple systems not None, tuple references not None):
        """As `count`, for the code points of strings, with a table of counts for each system."""
        result = empty((len(systems), len(references), 4), INT32)
        cdef int32_t* counts = <int32_t*>data_of(result)
        cdef Py_ssize_t start
        for start in range(0, len(systems), SIDE_BY_SIDE):
            some = systems[start:start + SIDE_BY_SIDE]
            count_strings(&self.work, some, references, self.deletion_first, counts)
            counts += 4 * len(references) * len(some)
        return result

    def trace(self, ids, offsets):
        edits = empty((len(ids), 3), INT32)
        counts = self.run(ids, offsets, 1, <Edit*>data_of(edits))
        return counts, edits[:counts[:, :3].sum()].copy()

    cdef run(self, id_array, offset_array, Py_ssize_t systems, Edit* edits):
        id_array, offset_array = contiguous(id_array, UINT32), contiguous(offset_array, INT64)
        if id_array.ndim != 1 or offset_array.ndim != 1 or systems < 1:
            raise ValueError("ids and offsets must be flat arrays, of one system or more")
        cdef const uint32_t* ids = <uint32_t*>data_of(id_array)
        cdef const int64_t* offsets = <int64_t*>data_of(offset_array)
        cdef Py_ssize_t k, texts = len(offset_array) - 1, count = texts // (systems + 1)
        if texts < 0 or texts % (systems + 1) or offsets[0] or offsets[texts] != len(id_array):
            raise ValueError("offsets must run from 0 to len(ids), over two texts per pair")
        for k in range(texts):
            if not offsets[k] <= offsets[k + 1] < offsets[k] + LONGEST:
                raise ValueError("offsets must not decrease, nor step by 2**30 or more")
        result = empty((count * systems, 4), INT32)
        cdef int32_t* counts = <int32_t*>data_of(result)
        with nogil:
            align_ids(&self.work, ids, offsets, count, systems, self.deletion_first, counts, edits)
        return result


@cython.final
cdef class CharacterRate:
    """The rate of one pair of strings, with nothing built around it. Threads can share it."""

    cdef Path path
    cdef Py_ssize_t longest

    def __cinit__(self, str path, Py_ssize_t longest):
        self.path, self.longest = paths[<Py_ssize_t>PATHS.index(path)], longest

    @cython.binding(False)  # a plain method is called without a tuple of its arguments
    def rate(self, prediction, reference, /):
        """None for an empty reference, or unless both are plain strings within `longest`."""
        cdef PyObject* hyp = <PyObject*>prediction
        cdef PyObject* ref = <PyObject*>reference
        if not is_str(hyp) or not is_str(ref):
            return None
        cdef Py_ssize_t m = length_of(ref), n = length_of(hyp)
        if m == 0 or max(m, n) > self.longest:
            return None
        cdef Workspace work
        acquire(&work)
        work.path, work.poll = self.path, <void*>None
        try:
            return <double>string_distance(&work, ref, m, hyp, n) / m
        finally:
            release(&work)
