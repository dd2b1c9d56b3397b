"""The compiled aligner. docs/algorithm.md explains it."""

import numpy as np

from cpython.ref cimport PyObject

from tibwer.buffers cimport copy_text, data_of, fetch_ahead, item_of, length_of, same_text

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
cdef int path_count = find_paths(paths)
PATHS = tuple([paths[k].name.decode() for k in range(path_count)])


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

    def count_texts(self, tuple predictions not None, tuple references not None):
        """As `count`, for the code points of strings."""
        result = empty((len(references), 4), INT32)
        count_strings(
            &self.work, predictions, references, self.deletion_first, <int32_t*>data_of(result)
        )
        return result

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
            if not offsets[k] <= offsets[k + 1] < offsets[k] + LONGEST:
                raise ValueError("offsets must not decrease, nor step by 2**30 or more")
        result = empty((count, 4), INT32)
        cdef int32_t* counts = <int32_t*>data_of(result)
        with nogil:
            align_ids(&self.work, ids, offsets, count, self.deletion_first, counts, edits)
        return result


def text_distance(prediction, reference, Py_ssize_t path):
    """The distance between two strings, on `PATHS[path]`. Safe in any thread."""
    cdef Workspace work
    if not 0 <= path < path_count:
        raise IndexError("no such path")
    acquire(&work)
    work.path, work.poll = paths[path], <void*>None
    try:
        return string_distance(&work, <PyObject*>prediction, <PyObject*>reference)
    finally:
        release(&work)
