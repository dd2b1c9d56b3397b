# Where units start, eight characters at a time. Their lengths are too irregular to predict, so
# nothing here branches on them.

# PLACES[m] lists the set bits of m, and BITS[m] counts them.
cdef uint32_t[256][8] PLACES
cdef uint8_t[256] BITS
for _mask in range(256):
    _places = [_bit for _bit in range(8) if _mask >> _bit & 1]
    PLACES[<int>_mask], BITS[<int>_mask] = (_places + [0] * 8)[:8], len(_places)

# Multiplying by this gathers the low bit of each byte in the top byte, in the order of memory.
cdef uint64_t GATHER
memcpy(&GATHER, <const char*>b"\x80\x40\x20\x10\x08\x04\x02\x01", 8)


cdef inline Py_ssize_t list_starts(
    const uint8_t* narrow, size_t groups, int unlisted, bint attach, uint8_t* bits,
    uint32_t* earlier, uint32_t* starts,
) noexcept nogil:
    """Write where each unit starts, and count them. Bytes below `unlisted` are listed characters.

    For each group of eight, `bits` has the starts of texts on entry and those of units on return,
    and `earlier` receives the count before it. `starts` needs eight places to spare.
    """
    cdef uint64_t word, raised = (0x80 - unlisted) * LOW_BITS, gather = GATHER
    cdef uint32_t own, found, before = 0
    cdef uint32_t[8] places
    cdef size_t k, group, count = 0
    for group in range(groups):
        memcpy(&word, narrow + 8 * group, 8)
        word = (((word & ~HIGH_BITS) + raised) | word) >> 7 & LOW_BITS
        own = word * gather >> 56
        found = bits[group] | own if attach else own & (bits[group] | ~(own << 1 | before))
        bits[group], earlier[group], before = found, count, own >> 7
        for k in range(8):
            places[k] = PLACES[found][k] + 8 * <uint32_t>group
        for k in range(8):
            starts[count + k] = places[k]
        count += BITS[found]
    return count


cdef inline Py_ssize_t unit_length(
    const uint8_t* narrow, Py_ssize_t start, Py_ssize_t following
) noexcept nogil:
    """The length of a unit, which ends where the next starts, less the delimiters between."""
    while narrow[following - 1] == BREAK:
        following -= 1
    return following - start
