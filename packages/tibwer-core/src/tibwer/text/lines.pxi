# From a block of a file to code points, with no string for each line.


cdef inline Py_ssize_t decode(
    const uint8_t* at, const uint8_t* end, uint32_t* codes, int64_t* offsets
) noexcept nogil:
    """Write the code points, and the offset after each line. Returns how many lines there are."""
    cdef Py_ssize_t k, following, count = 0, lines = 0
    cdef uint32_t code
    while at < end:
        # Tibetan is E0, then two bytes of six bits each.
        while end - at > 2 and at[0] == 0xE0:
            codes[count] = (at[1] & 0x3F) << 6 | (at[2] & 0x3F)
            count += 1
            at += 3
        if at == end:
            break
        code = at[0]
        at += 1
        if code == b"\n":
            offsets[lines] = count
            lines += 1
            continue
        following = min(<Py_ssize_t>(code >= 0xC0) + (code >= 0xE0) + (code >= 0xF0), end - at)
        code &= 0x3F >> following if following else 0x7F
        for k in range(following):
            code = code << 6 | (at[k] & 0x3F)
        at += following
        codes[count] = code
        count += 1
    return lines


def decode_lines(bytes lines not None):
    """As `copy_code_points`, for valid UTF-8 in which each text is ended by a line feed."""
    cdef const uint8_t* start = lines
    cdef Py_ssize_t count, size = len(lines)
    code_array, offset_array = empty(size, UINT32), empty(size + 1, INT64)
    cdef uint32_t* codes = <uint32_t*>data_of(code_array)
    cdef int64_t* offsets = <int64_t*>data_of(offset_array)
    offsets[0] = 0
    with nogil:
        count = decode(start, start + size, codes, offsets + 1)
    return code_array[:offsets[count]], offset_array[:count + 1].copy()
