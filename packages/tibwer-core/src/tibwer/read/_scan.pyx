"""Looking through a file's bytes, several times quicker than they could be decoded."""

from libc.stdint cimport int64_t, uint8_t
from libc.string cimport memchr


def is_usual(const uint8_t[::1] content):
    """Whether lines are UTF-8 of ASCII and U+0800 to U+0FFF alone, with no NUL or lone CR."""
    cdef const uint8_t* data = &content[0]
    cdef Py_ssize_t k, size = content.shape[0]
    cdef uint8_t faults = _is_fault(10, 10, data[0])
    if size > 1:
        faults |= _is_fault(10, data[0], data[1])
    with nogil:
        for k in range(2, size):
            faults |= _is_fault(data[k - 2], data[k - 1], data[k])
    return not faults


cdef inline uint8_t _is_fault(uint8_t before, uint8_t last, uint8_t byte) noexcept nogil:
    # Without branches, so that the compiler makes vectors of it.
    return (
        (((byte & 0xC0) == 0x80) ^ ((last == 0xE0) | (before == 0xE0)))
        | ((byte >= 0xC0) ^ (byte == 0xE0))
        | ((last == 0xE0) & (byte < 0xA0))
        | ((last == 0x0D) & (byte != 0x0A))
        | (byte == 0)
    )


def find_line_ends(const uint8_t[::1] content, int64_t[::1] ends):
    """Write the place after each LF into `ends`, while there is room. Returns how many."""
    cdef const uint8_t* data = &content[0]
    cdef const uint8_t* found
    cdef Py_ssize_t count = 0, start = 0
    while count < ends.shape[0]:
        found = <const uint8_t*>memchr(data + start, 10, content.shape[0] - start)
        if found == NULL:
            break
        start = found - data + 1
        ends[count] = start
        count += 1
    return count
