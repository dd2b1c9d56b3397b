# What the matcher knows of each code point. The tables come with the lexicon.

cpdef enum Class:  # botok's categories, as far as they change a token
    LETTER
    VISARGA
    TSEK
    SPACE
    PUNCTUATION
    DIGIT
    SYMBOL
    PRECOMPOSED
    LATIN
    CJK
    OTHER
    UNASSIGNED

cpdef enum Mark:  # what tibwer's own rules say
    WHITESPACE = 1
    DELIMITER = 2
    UNCOMPARED = 4

cdef enum:
    CLASSES = 12
    CODES = 0x10000  # the last code point stands for all beyond it


cdef inline uint8_t look_up(const uint8_t* table, uint32_t code) noexcept nogil:
    return table[min(code, <uint32_t>CODES - 1)]
