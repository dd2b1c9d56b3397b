# What is said of each syllable, and choosing the tags that score best together.

cpdef enum Tag:
    BEGIN
    MIDDLE
    END
    SINGLE
    CUT  # a flag on END or SINGLE: the affix is a word of its own

cpdef enum:
    SCORES = 5  # of a syllable: one for each `Tag`

cdef enum:
    NEVER = -(1 << 30)


cdef void choose_tags(const int32_t* scores, Py_ssize_t count, uint8_t* tags) noexcept nogil:
    """Viterbi's algorithm over two states: after a syllable, its word is open or closed."""
    cdef int64_t opened = <int64_t>NEVER * 256, closed = 0, begin, middle, end, single
    cdef const int32_t* own
    cdef Py_ssize_t at
    cdef bint is_open = False, continues
    for at in range(count):
        own = scores + at * SCORES
        begin, middle = closed + own[<int>BEGIN], opened + own[<int>MIDDLE]
        single, end = closed + own[<int>SINGLE], opened + own[<int>END]
        opened, closed = max(begin, middle), max(single, end) + max(own[<int>CUT], 0)
        tags[at] = (end > single) | (middle > begin) << 1  # for now, how each state was reached
    for at in range(count - 1, -1, -1):
        continues = tags[at] >> is_open & 1
        if is_open:
            tags[at] = MIDDLE if continues else BEGIN
        else:
            tags[at] = (END if continues else SINGLE) | CUT * (scores[at * SCORES + <int>CUT] > 0)
        is_open = continues
