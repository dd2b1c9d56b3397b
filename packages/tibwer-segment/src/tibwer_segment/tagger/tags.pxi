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
    LONGEST_WORD = 8  # syllables; 1 gold word in 7,000 is longer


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


cdef void break_long_words(uint8_t* tags, Py_ssize_t count) noexcept nogil:
    """Cut a word of more than `LONGEST_WORD` syllables into them. Otherwise a recogniser that
    loops on one syllable could be charged a single error."""
    cdef Py_ssize_t at, k, start = 0
    for at in range(count):
        if tags[at] >= END:
            if at - start >= LONGEST_WORD:
                for k in range(start, at + 1):
                    tags[k] = SINGLE | tags[k] & CUT
            start = at + 1
