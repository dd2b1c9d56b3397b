# Strict words: the matcher run over the syllables of `tibwer.syllable_segment`.

cdef Py_ssize_t read_syllables(Line line, const uint32_t* codes, Py_ssize_t size) except -1 nogil:
    """Fill `line.syllables`, and return how many there are."""
    cdef const uint8_t* marks = line.lexicon.marks
    cdef Py_ssize_t start, k = 0, count = 0
    while k < size:
        start = k
        while k < size and not look_up(marks, codes[k]) & DELIMITER:
            k += 1
        if k > start:
            line.syllables[count] = line.symbols.syllable(codes + start, k - start)
            count += 1
        k += 1
    line.begin(count)
    return count


cdef bint is_tibetan(Line line, uint32_t syllable) noexcept nogil:
    """Whether a syllable ends in a Tibetan letter, rather than a digit or foreign text."""
    cdef uint64_t key = line.symbols.key(syllable)
    cdef uint32_t last = right_of(key) if key & LONGER else 0x0F00 | key & 0xFF
    return look_up(line.lexicon.classes, last) in (LETTER, VISARGA, PRECOMPOSED)


cdef int strict_words(Line line, const uint32_t* codes, Py_ssize_t size) except -1 nogil:
    cdef Py_ssize_t at = 0, count = read_syllables(line, codes, size)
    cdef Match match
    while at < count:
        match = line.lexicon.longest(line.syllables + at)
        if match.found or is_tibetan(line, match.word):
            line.add_word(match.word)
        else:
            line.add_other(match.word, BARE)
        at += match.length
    return 0


cdef int plain_syllables(Line line, const uint32_t* codes, Py_ssize_t size) except -1 nogil:
    """What stands in for the words of a text on which botok raises."""
    cdef Py_ssize_t at
    for at in range(read_syllables(line, codes, size)):
        line.add_other(line.syllables[at], BARE)
    return 0
