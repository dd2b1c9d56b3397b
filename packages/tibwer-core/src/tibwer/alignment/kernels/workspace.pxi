# The kernels' declarations, and the memory that one aligner reuses from pair to pair.

from cpython.exc cimport PyErr_CheckSignals
from libc.stdint cimport int8_t, int32_t, int64_t, uint32_t, uint64_t, uintptr_t
from libc.stdlib cimport calloc, free, malloc
from libc.string cimport memcpy, memmove, memset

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
        void (*sweep_windows)(
            const uint64_t*, Py_ssize_t, const uint64_t*, const uint64_t*, uint64_t*
        ) noexcept nogil
        void (*sweep_pairs)(
            const uint64_t*, Py_ssize_t, const uint64_t*, uint64_t*, uint64_t*
        ) noexcept nogil
        void (*sweep_strip)(
            const uint64_t*, const uint32_t*, Py_ssize_t, int8_t*, uint64_t, uint64_t*
        ) noexcept nogil
        void (*walk_pairs)(const uint64_t*, const uint64_t*, int, Walks*) noexcept nogil

    int find_paths(Path* paths)


cdef enum:
    BLOCK = 64  # rows in one machine word
    LONGEST = 1 << 30  # units in a text, so that positions and sums of counts fit in 32 bits
    CACHE_LINE = 64
    SPARE_BYTES = 4 << 20
    STEPS_PER_POLL = 4_000_000  # some tens of milliseconds


cdef struct Buffer:
    void* memory
    size_t size


cdef enum:
    TABLE  # a word for each unit of the alphabet, all zero between uses
    CODES
    PAIRS
    MASKS
    SLOTS
    UNITS
    CARRIES
    PLANES
    BUFFERS


cdef struct Workspace:
    Path path
    Buffer[BUFFERS] buffers
    uint64_t* by_unit  # the start of the table
    uint32_t* slot_units  # those that have a slot in the table, while strips use it
    Py_ssize_t slot_count
    Py_ssize_t steps  # since the last poll
    void* poll  # a Python callable that raises to stop the work


cdef inline void* reserve(Workspace* work, int name, size_t size) except NULL nogil:
    """Room for `size` bytes on a cache line. Growing drops the contents, and gives zeros."""
    cdef Buffer* buffer = &work.buffers[name]
    if buffer.memory == NULL or size > buffer.size:
        free(buffer.memory)
        buffer.memory = NULL
        size += min(size // 2, <size_t>1 << 16)  # sorted pairs ask for a little more each time
        buffer.memory = checked(calloc(size + CACHE_LINE, 1))
        buffer.size = size
    return <char*>buffer.memory + (-<uintptr_t>buffer.memory) % CACHE_LINE


cdef inline int reserve_table(Workspace* work, const uint32_t* ids, size_t count) except -1 nogil:
    cdef uint32_t alphabet = 0
    cdef size_t k
    for k in range(count):
        alphabet |= ids[k]
    work.by_unit = <uint64_t*>reserve(work, TABLE, 8 * (<size_t>alphabet + 1))
    return 0


cdef extern from *:
    """
    #ifdef Py_GIL_DISABLED
    #define HAS_GIL 0
    #else
    #define HAS_GIL 1
    #endif
    """
    const bint HAS_GIL

# One small workspace outlives its aligner, because clearing a new table would take far longer
# than aligning a short pair. The GIL guards it, so a free-threaded build keeps none.
cdef Workspace spare
cdef bint has_spare = False


cdef inline void acquire(Workspace* work) noexcept:
    global has_spare
    if has_spare:
        work[0], has_spare = spare, False
    else:
        memset(work, 0, sizeof(Workspace))


cdef inline void release(Workspace* work) noexcept:
    global spare, has_spare
    cdef int k
    cdef size_t size = 0
    for k in range(BUFFERS):
        size += work.buffers[k].size
    if HAS_GIL and not has_spare and size <= SPARE_BYTES:
        spare, has_spare = work[0], True
        return
    for k in range(BUFFERS):
        free(work.buffers[k].memory)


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
