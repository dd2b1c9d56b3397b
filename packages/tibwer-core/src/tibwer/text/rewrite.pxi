# Normalising code points by a table, which normalize.py derives from its plain passes.

cdef extern from "Python.h":
    str decode_utf32 "PyUnicode_DecodeUTF32"(
        const char* text, Py_ssize_t size, const char* errors, int* byte_order
    )


cdef enum:
    KNOWN = 0x3020  # up to Chinese punctuation; the final entry stands for all beyond it
    # The bits of a character's kind. Each class of combining marks has one of the bits above them.
    ANY = 1
    SPACE_RUN = 2
    TSEK_RUN = 4
    FIRST_MARK = 8


cdef enum Action:
    REFER  # the whole text to the plain passes
    DROP


cdef struct Rule:
    uint16_t becomes
    uint16_t kind
    uint16_t minds  # the kinds after which it takes its action instead
    uint8_t action
    uint8_t stripped  # from the ends of a text


cdef inline str text_of(const uint32_t* codes, Py_ssize_t length):
    cdef uint16_t one = 1
    cdef int byte_order = -1 if (<uint8_t*>&one)[0] else 1  # stated, so that a BOM is kept
    return decode_utf32(<const char*>codes, 4 * length, "surrogatepass", &byte_order)


@cython.final
cdef class Rewriter:
    """Does what `plain` does to a text, and calls it only for a text that the table cannot settle.

    `characters` has a `Behaviour` of normalize.py for each character that the table is to know.
    """

    cdef Rule[KNOWN + 1] rules
    cdef object plain

    def __init__(self, characters, plain):
        cdef Py_ssize_t code
        cdef int runs
        self.plain = plain
        for code in range(KNOWN + 1):
            self.rules[code] = Rule(0, 0, ANY, REFER, False)
        for each in characters:
            if ord(max(each.old + each.new)) >= KNOWN or FIRST_MARK << each.rank > 0xFFFF:
                raise ValueError(f"no room in the table for {each.old!r}")
            code, runs = ord(each.old), SPACE_RUN * each.joins_space + TSEK_RUN * each.joins_tsek
            if not each.new:
                self.rules[code] = Rule(0, 0, ANY, DROP, False)
            elif each.rank:  # it would move before a mark of a later class
                mark = FIRST_MARK << each.rank
                later = -(mark if each.joins_itself else 2 * mark) & 0xFFFF
                self.rules[code] = Rule(ord(each.new), ANY | mark, later, REFER, False)
            else:
                self.rules[code] = Rule(ord(each.new), ANY | runs, runs, DROP, each.is_stripped)

    cdef inline Py_ssize_t rewrite_text(
        self, const uint32_t* at, const uint32_t* end, uint32_t* start
    ) noexcept nogil:
        """Write one text from `start`, and return its length, or -1 if it must be referred."""
        cdef const Rule* rules = self.rules
        cdef const Rule* rule
        cdef uint32_t* written = start
        cdef uint32_t before = ANY
        cdef Py_ssize_t k, left
        while at < end and self.is_padding(at[0]):
            at += 1
        while at < end and self.is_padding((end - 1)[0]):
            end -= 1
        while True:
            # The inner loop has the characters that simply become another, which are nearly all.
            left = end - at
            for k in range(left):
                if at[k] >= KNOWN:
                    return -1
                rule = &rules[at[k]]
                if rule.minds & before:
                    break
                written[k], before = rule.becomes, rule.kind
            else:
                return written + left - start
            if rule.action == REFER:
                return -1
            at, written = at + k + 1, written + k

    cdef inline bint is_padding(self, uint32_t code) noexcept nogil:
        cdef const Rule* rule = &self.rules[min(code, <uint32_t>KNOWN)]
        return rule.stripped or (rule.action == DROP and rule.minds == ANY)

    def codes(self, code_array, offset_array):
        """Normalise what `copy_code_points` returns, in place where it fits.

        A second array would be fresh memory for each batch, which costs more than the work.
        """
        cdef uint32_t* codes = <uint32_t*>data_of(code_array)
        cdef int64_t* offsets = <int64_t*>data_of(offset_array)
        cdef Py_ssize_t t, length, longest = 0, texts = len(offset_array) - 1
        cdef Py_ssize_t start, stop = 0, shift = 0, written = 0
        for t in range(texts):
            longest = max(longest, offsets[t + 1] - offsets[t])
        scratch = empty(longest, UINT32)
        cdef uint32_t* new = <uint32_t*>data_of(scratch)
        with nogil:
            for t in range(1, texts + 1):
                start, stop = stop, offsets[t] + shift
                length = self.rewrite_text(codes + start, codes + stop, new)
                if length >= 0:
                    memcpy(codes + written, new, 4 * length)
                else:
                    with gil:
                        text = self.plain(text_of(codes + start, stop - start))
                        length = len(text)
                        if written + length > stop:  # it has grown: open a gap, with some to spare
                            gap = empty(length + len(code_array) // 8, UINT32)
                            code_array = np.concatenate([code_array[:stop], gap, code_array[stop:]])
                            codes = <uint32_t*>data_of(code_array)
                            stop, shift = stop + len(gap), shift + len(gap)
                        copy_text(<PyObject*>text, <Py_UCS4*>codes + written, length, False)
                written += length
                offsets[t] = written
        return code_array[:written], offset_array

    def texts(self, texts):
        """Normalise strings. One that does not change is returned as it is."""
        cdef list found = []
        cdef uint32_t* codes = NULL
        cdef Py_ssize_t length, size, room = -1
        for text in texts:
            size = length_of(<PyObject*>text)
            if size > room:
                room, scratch = 2 * size, empty(4 * size + 1, UINT32)
                codes = <uint32_t*>data_of(scratch)
            copy_text(<PyObject*>text, <Py_UCS4*>codes, size, False)
            length = self.rewrite_text(codes, codes + size, codes + size)
            if length < 0:
                text = self.plain(text)
            elif length != size or memcmp(codes, codes + size, 4 * size):
                text = text_of(codes + size, length)
            found.append(text)
        return tuple(found)
