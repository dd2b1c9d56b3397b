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


cdef Py_ssize_t mark_starts(
    const uint8_t* narrow, Py_ssize_t length, int unlisted, bint attach, uint8_t* bits
) noexcept nogil:
    """Set the bit of each character that starts a unit, and count them.

    On entry `bits` has the starts of the texts. Bytes below `unlisted` are the listed characters.
    """
    cdef uint64_t word, raised = (0x80 - unlisted) * LOW_BITS, gather = GATHER
    cdef uint32_t own, found, before = 0
    cdef Py_ssize_t group, count = 0
    for group in range(length // 8 + 1):
        memcpy(&word, narrow + 8 * group, 8)
        word = (((word & ~HIGH_BITS) + raised) | word) >> 7 & LOW_BITS
        own = word * gather >> 56
        found = bits[group] | own if attach else own & (bits[group] | ~(own << 1 | before))
        bits[group], before = found, own >> 7
        count += BITS[found]
    return count


cdef void list_starts(
    const uint8_t* bits, Py_ssize_t length, uint32_t* starts, uint32_t* earlier
) noexcept nogil:
    """Write the place of each set bit, and for each byte of them how many came earlier.

    Eight places are written at a time, whatever their number, so `starts` needs that many spare.
    """
    cdef uint32_t[8] places
    cdef size_t k, group, found, count = 0
    for group in range(<size_t>length // 8 + 1):
        found = bits[group]
        for k in range(8):
            places[k] = PLACES[found][k] + 8 * <uint32_t>group
        for k in range(8):
            starts[count + k] = places[k]
        earlier[group] = count
        count += BITS[found]
    starts[count] = length


cdef inline Py_ssize_t unit_length(
    const uint8_t* narrow, Py_ssize_t start, Py_ssize_t following
) noexcept nogil:
    """The length of a unit, which ends where the next starts, less the delimiters between."""
    while narrow[following - 1] == BREAK:
        following -= 1
    return following - start
