"""A check of a file's bytes that is several times quicker than decoding them."""

from libc.stdint cimport uint8_t


def is_usual(const uint8_t[::1] content):
    """Whether it is UTF-8 of ASCII and U+0800 to U+0FFF alone, with no NUL and no CR without LF.

    The first two bytes are only the context of the third.
    """
    cdef const uint8_t* data = &content[0]
    cdef Py_ssize_t k, size = content.shape[0]
    cdef uint8_t byte, last, faults = 0
    # Without branches, so that the compiler makes vectors of it.
    with nogil:
        for k in range(2, size):
            last, byte = data[k - 1], data[k]
            faults |= (
                (((byte & 0xC0) == 0x80) ^ ((last == 0xE0) | (data[k - 2] == 0xE0)))
                | ((byte >= 0xC0) ^ (byte == 0xE0))
                | ((last == 0xE0) & (byte < 0xA0))
                | ((last == 0x0D) & (byte != 0x0A))
                | (byte == 0)
            )
    return not faults
