# Numbering the tokens of one call, for the matcher and the tagger alike.

cdef enum Form:  # how a token is printed
    BLANK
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
        return self.table.add(combine(JOINED, symbol, form))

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
