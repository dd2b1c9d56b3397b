# What the matcher and the tagger share: texts as code points, and words as integers called symbols.
# Equal symbols are equal texts, and the reverse.
#
# A symbol is the number of a 64-bit key, of which there are three kinds:
#   packed   a 1, then a byte for each of up to seven code points of the Tibetan block;
#   longer   LONGER, the symbol of a syllable, and one more code point;
#   joined   JOINED, the symbol of a word, and the symbol of one more syllable.
# A key holds its whole text, so no strings are compared, and the joined keys form a trie.

import numpy as np

cimport cython
from cpython.unicode cimport PyUnicode_GetLength
from libc.stdint cimport int32_t, int64_t, uint8_t, uint32_t, uint64_t
from libc.stdlib cimport calloc, free, malloc


cdef extern from "Python.h":
    Py_UCS4* PyUnicode_AsUCS4(object text, Py_UCS4* buffer, Py_ssize_t size, int nul) except NULL


cdef extern from *:
    """
    #if defined(__GNUC__)
    #define prefetch(address) __builtin_prefetch(address)
    #else
    #define prefetch(address) ((void)(address))
    #endif
    """
    void prefetch(const void* address) noexcept nogil


cdef uint64_t LONGER = <uint64_t>1 << 63
cdef uint64_t JOINED = <uint64_t>1 << 62
cdef uint64_t GOLDEN = 0x9E3779B97F4A7C15

cdef enum:
    NO_SYMBOL = 0x7FFFFFFF  # also the mask of one symbol in a key
    EMPTY_KEY = 1
    MOST_PACKED = 7
    CODES = 0x10000  # the size of a table by code point, whose last entry stands for all beyond
    LONGEST_TEXT = 1 << 29  # twice this still fits the 32-bit positions in a text


cdef inline uint8_t look_up(const uint8_t* table, uint32_t code) noexcept nogil:
    return table[min(code, <uint32_t>CODES - 1)]


cdef inline uint64_t combine(uint64_t kind, uint64_t left, uint64_t right) noexcept nogil:
    return kind | left << 31 | right


cdef inline uint32_t left_of(uint64_t key) noexcept nogil:
    return key >> 31 & NO_SYMBOL


cdef inline uint32_t right_of(uint64_t key) noexcept nogil:
    return key & NO_SYMBOL


cdef inline uint64_t pack(uint64_t key, uint32_t code) noexcept nogil:
    return key << 8 | code & 0xFF


cdef inline void* checked(void* memory) except NULL nogil:
    if memory == NULL:
        with gil:
            raise MemoryError("not enough memory to segment these texts")
    return memory


cdef tuple code_points(tuple texts):
    """Copy texts into one array. Also returns each text's offset in it, and the longest length."""
    cdef Py_ssize_t t, length, total = 0, longest = 0
    cdef int64_t[::1] offsets = np.zeros(len(texts) + 1, np.int64)
    for t in range(len(texts)):
        length = PyUnicode_GetLength(texts[t])
        total, longest = total + length, max(longest, length)
        offsets[t + 1] = total
    if longest > LONGEST_TEXT:
        raise ValueError(f"a text of {longest:,} code points is too long; score it page by page")
    cdef uint32_t[::1] codes = np.empty(total + 1, np.uint32)
    for t in range(len(texts)):
        PyUnicode_AsUCS4(texts[t], <Py_UCS4*>&codes[offsets[t]], total - offsets[t], False)
    return codes.base, offsets.base, longest


@cython.final
cdef class Table:
    """A hash table that numbers keys in order of arrival.

    The matcher's time goes on cache misses here, so slots are small: 0 if free, else a key's number
    plus one in the low `bits`, under a tag from its hash that rules out most other keys.
    """

    cdef uint64_t* keys
    cdef uint32_t* slots
    cdef uint32_t size
    cdef int bits  # there are 2**bits slots, at most half of them taken

    def __cinit__(self, Py_ssize_t expected):
        cdef int bits = 4
        while <Py_ssize_t>1 << bits < 2 * expected:
            bits += 1
        self.resize(bits)

    def __dealloc__(self):
        free(self.keys)

    cdef int resize(self, int bits) except -1 nogil:
        cdef size_t k, room = <size_t>1 << (bits - 1), count = self.size
        cdef uint64_t* old = self.keys
        cdef size_t each = sizeof(uint64_t) + 2 * sizeof(uint32_t)
        self.keys = <uint64_t*>checked(calloc(room, each) if bits < 31 else NULL)
        self.slots, self.bits, self.size = <uint32_t*>(self.keys + room), bits, 0
        for k in range(count):
            self.insert(old[k])
        free(old)
        return 0

    cdef inline uint32_t home(self, uint64_t key) noexcept nogil:
        return (key * GOLDEN) >> (64 - self.bits)

    cdef inline uint32_t tag(self, uint64_t key) noexcept nogil:
        return <uint32_t>((key * GOLDEN) >> 32) << self.bits

    cdef inline void expect(self, uint64_t key) noexcept nogil:
        """Start fetching the slot of a key that will soon be looked up."""
        prefetch(self.slots + self.home(key))

    cdef inline uint32_t find(self, uint64_t key) noexcept nogil:
        cdef uint32_t number, at = self.home(key), tag = self.tag(key), mask = (1U << self.bits) - 1
        while self.slots[at]:
            number = (self.slots[at] ^ tag) - 1
            if number < mask and self.keys[number] == key:
                return number
            at = (at + 1) & mask
        return NO_SYMBOL

    cdef int32_t insert(self, uint64_t key) except -1 nogil:
        """Number a key that is not here."""
        if self.size == 1U << (self.bits - 1):
            self.resize(self.bits + 1)
        cdef uint32_t at = self.home(key)
        while self.slots[at]:
            at = (at + 1) & ((1U << self.bits) - 1)
        self.keys[self.size] = key
        self.size += 1
        self.slots[at] = self.tag(key) | self.size
        return self.size - 1

    cdef inline int32_t add(self, uint64_t key) except -1 nogil:
        cdef uint32_t number = self.find(key)
        return <int32_t>number if number != NO_SYMBOL else self.insert(key)


@cython.final
cdef class Symbols:
    """Numbers words: a lexicon's, which threads share and never change, then one call's own."""

    cdef Table known
    cdef Table own

    def __cinit__(self, Table known=None):
        self.known = Table(0) if known is None else known
        self.own = Table(32)

    cdef inline int32_t number(self, uint64_t key) except -1 nogil:
        cdef uint32_t symbol = self.known.find(key)
        return symbol if symbol != NO_SYMBOL else self.known.size + self.own.add(key)

    cdef inline uint64_t key(self, uint32_t symbol) noexcept nogil:
        if symbol < self.known.size:
            return self.known.keys[symbol]
        return self.own.keys[symbol - self.known.size]

    cdef inline int32_t syllable(self, const uint32_t* codes, Py_ssize_t length) except -1 nogil:
        cdef uint64_t key = EMPTY_KEY
        cdef Py_ssize_t k = 0
        while k < min(length, MOST_PACKED) and codes[k] >> 8 == 0x0F:
            key = pack(key, codes[k])
            k += 1
        cdef int32_t symbol = self.number(key)
        while k < length:
            symbol = self.number(combine(LONGER, symbol, codes[k]))
            k += 1
        return symbol

    cdef inline int32_t join(self, uint32_t word, uint32_t syllable) except -1 nogil:
        """Add a syllable to a word, which is NO_SYMBOL if it has no syllable yet."""
        return syllable if word == NO_SYMBOL else self.number(combine(JOINED, word, syllable))

    cdef str spell(self, uint32_t symbol):
        cdef uint64_t key = self.key(symbol)
        backwards = []
        while key & (LONGER | JOINED):
            if key & LONGER:
                backwards.append(chr(right_of(key)))
            else:
                backwards.append("་" + self.spell(right_of(key)))
            key = self.key(left_of(key))
        while key > EMPTY_KEY:
            backwards.append(chr(0x0F00 | key & 0xFF))
            key >>= 8
        return "".join(backwards[::-1])

    def add(self, syllables):
        """Number the word with these syllables, and return its symbol."""
        cdef uint32_t word = NO_SYMBOL
        cdef uint32_t* codes
        for syllable in syllables:
            codes = <uint32_t*>checked(malloc(4 * (len(syllable) + 1)))
            try:
                PyUnicode_AsUCS4(syllable, <Py_UCS4*>codes, len(syllable), False)
                word = self.join(word, self.syllable(codes, len(syllable)))
            finally:
                free(codes)
        return word

    def own_keys(self):
        return [self.own.keys[k] for k in range(self.own.size)]


cdef enum Form:  # how a token is printed
    BLANK
    VERBATIM  # as BARE, for a token that is no Tibetan word
    BARE
    WITH_TSEK
    MARKED  # a hyphen before and a tsek after, which no BARE token has


@cython.final
cdef class Vocabulary:
    """Numbers the tokens of one call from 0. Call it with a number for the token's text."""

    cdef Symbols symbols
    cdef Table table

    def __cinit__(self, Symbols symbols not None, Py_ssize_t expected):
        self.symbols, self.table = symbols, Table(expected)

    cdef inline int32_t number(self, uint32_t symbol, Form form) except -1 nogil:
        return self.table.add(combine(JOINED, symbol, BARE if form == VERBATIM else form))

    def __len__(self):
        return self.table.size

    def __call__(self, Py_ssize_t number):
        if not 0 <= number < self.table.size:
            raise IndexError(f"no token has number {number}")
        cdef uint64_t key = self.table.keys[number]
        cdef Form form = <Form>right_of(key)
        if form == BLANK:
            return ""
        text = self.symbols.spell(left_of(key))
        return text if form == BARE else f"{text}་" if form == WITH_TSEK else f"-{text}་"
