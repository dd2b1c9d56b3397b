# Reading a text into syllables, and finding the affix that each may end in.

cdef enum:
    CODES = 0x3002  # up to the last whitespace; the final entry stands for all beyond it
    LONGEST_TEXT = 1 << 29

cdef enum Kind:
    OTHER
    DELIMITER
    CONSONANT
    PREFIX  # a consonant that can stand before the root letter
    SIGN  # a vowel, a subjoined letter or a mark

cdef enum Affix:
    NO_AFFIX
    SA
    RA
    A_I
    A_O
    A_NGA
    A_MA

cdef uint8_t[CODES] KINDS
for _kind, _characters in [
    (DELIMITER, rf"\s{SYLLABLE_DELIMITERS}"),
    (CONSONANT, "\u0f40-\u0f6c"),
    (PREFIX, "གདབམའ"),
    (SIGN, "\u0f00\u0f35\u0f37-\u0f39\u0f71-\u0f84\u0f86\u0f90-\u0fbc"),
]:
    for _character in re.findall(f"[{_characters}]", "".join(map(chr, range(CODES - 1)))):
        KINDS[ord(_character)] = _kind


cdef struct Syllable:
    int32_t start, host_end, end  # in its text; the affix lies between the last two
    uint32_t whole, host  # symbols, which are equal if there is no affix
    Affix affix


cdef inline uint8_t kind_of(uint32_t code) noexcept nogil:
    return KINDS[min(code, <uint32_t>CODES - 1)]


cdef inline Affix find_affix(const uint32_t* codes, Py_ssize_t length) noexcept nogil:
    """What could be cut from a syllable. Whether it is cut is for the model to say."""
    if length < 2:
        return NO_AFFIX
    cdef Py_UCS4 last = <Py_UCS4>codes[length - 1], before = <Py_UCS4>codes[length - 2]
    if last == "ས" or last == "ར":
        # After a final consonant, as in ཐུགས, these letters are no affix.
        if (
            length == 2
            or kind_of(before) not in (CONSONANT, PREFIX)
            or length == 3 and kind_of(codes[0]) == PREFIX
        ):
            return SA if last == "ས" else RA
    elif before == "འ" and length > 2:
        if last == "\u0f72" or last == "\u0f7c":
            return A_I if last == "\u0f72" else A_O
        if last == "ང" or last == "མ":
            return A_NGA if last == "ང" else A_MA
    return NO_AFFIX


cdef inline int affix_length(Affix affix) noexcept nogil:
    return (affix > NO_AFFIX) + (affix > RA)


@cython.final
cdef class Batch:
    """The code points of some texts, and the syllables of the one that was read last."""

    cdef uint32_t[::1] codes
    cdef int64_t[::1] starts
    cdef Py_ssize_t most  # no text has as many syllables
    cdef const uint32_t* text
    cdef Syllable* syllables
    cdef Py_ssize_t count

    def __cinit__(self, tuple texts not None):
        cdef Py_ssize_t t, length, total = 0, longest = 0
        self.starts = np.zeros(len(texts) + 1, np.int64)
        for t in range(len(texts)):
            length = PyUnicode_GetLength(texts[t])
            total, longest = total + length, max(longest, length)
            self.starts[t + 1] = total
        if longest > LONGEST_TEXT:
            raise ValueError(f"a text of {longest:,} code points is too long; score it in parts")
        self.codes, self.most = np.empty(total + 1, np.uint32), longest // 2 + 2
        self.syllables = <Syllable*>checked(malloc(self.most * sizeof(Syllable)))
        for t in range(len(texts)):
            length = self.starts[t + 1] - self.starts[t]
            PyUnicode_AsUCS4(texts[t], <Py_UCS4*>&self.codes[self.starts[t]], length, False)

    def __dealloc__(self):
        free(self.syllables)

    cdef Py_ssize_t read(self, Py_ssize_t t, Symbols symbols) except -1 nogil:
        """Find the syllables that `tibwer.syllable_segment` would, and return their count."""
        cdef Py_ssize_t start, k = 0, size = self.starts[t + 1] - self.starts[t]
        cdef const uint32_t* codes = &self.codes[self.starts[t]]
        cdef Syllable* found = self.syllables
        while k < size:
            start = k
            while k < size and kind_of(codes[k]) != DELIMITER:
                k += 1
            if k > start:
                found.affix = find_affix(codes + start, k - start)
                found.start, found.host_end, found.end = start, k - affix_length(found.affix), k
                found.whole = found.host = symbols.syllable(codes + start, k - start)
                if found.affix != NO_AFFIX:
                    found.host = symbols.syllable(codes + start, found.host_end - start)
                found += 1
            k += 1
        self.text, self.count = codes, found - self.syllables
        return self.count
