# The kernels' declarations, and the memory that one aligner reuses from pair to pair.

from cpython.exc cimport PyErr_CheckSignals
from libc.stdint cimport int8_t, int32_t, int64_t, uint32_t, uint64_t, uintptr_t
from libc.stdlib cimport calloc, free, malloc
from libc.string cimport memcpy, memset

from tibwer.buffers cimport checked


cdef extern from "paths.h" nogil:
    enum:
        MAX_LANES
        MAX_PATHS

    ctypedef struct Walks:
        uint64_t column[MAX_LANES]
        uint64_t substitutions[MAX_LANES]
        uint64_t lefts[MAX_LANES]

    ctypedef struct Path:
        const char* name
        int lanes
        void (*sweep_pairs)(
            const uint64_t*, Py_ssize_t, int, const uint64_t*, uint64_t*, uint64_t*
        ) noexcept nogil
        void (*sweep_strip)(
            const uint64_t*, const uint64_t*, const uint32_t*, Py_ssize_t, int8_t*, uint64_t,
            uint64_t*
        ) noexcept nogil
        void (*walk_pairs)(const uint64_t*, const uint64_t*, Walks*) noexcept nogil

    int find_paths(Path* paths)


cdef enum:
    BLOCK = 64  # rows in one machine word
    CACHE_LINE = 64
    SPARE_BYTES = 1 << 20
    STEPS_PER_POLL = 4_000_000  # some tens of milliseconds


cdef struct Buffer:
    void* memory
    size_t size


cdef struct Workspace:
    Path path
    Buffer table  # a word for each unit of the alphabet, all zero between uses
    Buffer masks
    Buffer carries
    Buffer planes
    Buffer pairs
    uint64_t* by_unit  # the start of `table`
    Py_ssize_t steps  # since the last poll
    void* poll  # a Python callable that raises to stop the work


cdef void* reserve(Buffer* buffer, size_t size) except NULL nogil:
    """Room for `size` bytes on a cache line. Growing drops the contents, and gives zeros."""
    if buffer.memory == NULL or size > buffer.size:
        free(buffer.memory)
        buffer.memory = NULL
        buffer.memory = checked(calloc(size + CACHE_LINE, 1))
        buffer.size = size
    return <char*>buffer.memory + (-<uintptr_t>buffer.memory) % CACHE_LINE


# One small workspace outlives its aligner, because clearing a new table would take a tenth of a
# call on one short pair. The GIL guards it.
cdef Workspace spare


cdef void acquire(Workspace* work) noexcept:
    work[0] = spare
    memset(&spare, 0, sizeof(spare))


cdef void release(Workspace* work) noexcept:
    global spare
    cdef size_t size = work.table.size + work.carries.size + work.planes.size + work.pairs.size
    if spare.table.memory == NULL and work.table.memory != NULL and size <= SPARE_BYTES:
        spare = work[0]
        return
    free(work.table.memory)
    free(work.masks.memory)
    free(work.carries.memory)
    free(work.planes.memory)
    free(work.pairs.memory)


cdef inline int spend(Workspace* work, Py_ssize_t steps) except -1 nogil:
    """Count work done, and now and then let Ctrl-C or a failed sibling thread end it."""
    work.steps += steps
    if work.steps >= STEPS_PER_POLL:
        work.steps = 0
        with gil:
            PyErr_CheckSignals()
            if <object>work.poll is not None:
                (<object>work.poll)()
    return 0
