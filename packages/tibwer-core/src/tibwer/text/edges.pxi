# Where runs of non-zero bytes start and end, eight bytes at a time.

# PLACES[m] lists the set bits of m, and BITS[m] counts them.
cdef uint32_t[256][8] PLACES
cdef uint8_t[256] BITS
for _mask in range(256):
    _places = [_bit for _bit in range(8) if _mask >> _bit & 1]
    PLACES[<int>_mask], BITS[<int>_mask] = (_places + [0] * 8)[:8], len(_places)

# Multiplying by this gathers the low bit of each byte in the top byte, in the order of memory.
cdef uint64_t GATHER
memcpy(&GATHER, <const char*>b"\x80\x40\x20\x10\x08\x04\x02\x01", 8)


cdef inline Py_ssize_t most_edges(Py_ssize_t length) noexcept nogil:
    return 2 * length + 8  # eight are written at a time, whatever their number


cdef Py_ssize_t scratch_size(Py_ssize_t length) except -1:
    """Bytes for the edges of `length` code points, and then for a byte each and eight more."""
    if length >> 31:
        raise MemoryError("too much text for one call of the segmenter; pass fewer texts")
    return 4 * most_edges(length) + length + 8


cdef inline Py_ssize_t edges_of_runs(
    const uint8_t* narrow, Py_ssize_t start, Py_ssize_t stop, uint32_t* edges
) noexcept nogil:
    """Eight bytes must be readable at `stop`."""
    cdef Py_ssize_t k, count = 0
    cdef uint64_t word
    cdef uint32_t inside, changes, before = 0
    cdef uint32_t[8] places
    while start <= stop:
        memcpy(&word, narrow + start, 8)
        word = (((word & ~HIGH_BITS) + ~HIGH_BITS) | word) >> 7 & LOW_BITS
        inside = (word * GATHER >> 56) & ((1 << min(stop - start, 8)) - 1)
        changes = (inside ^ (inside << 1 | before)) & 0xFF
        for k in range(8):
            places[k] = PLACES[changes][k] + start
        memcpy(edges + count, places, sizeof(places))
        count += BITS[changes]
        before = inside >> 7
        start += 8
    return count
