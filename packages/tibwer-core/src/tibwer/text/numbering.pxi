# A hash table that gives equal units equal ids, and different units different ids.
#
# A unit of up to eight common characters is its own key, a byte for each. Any other is keyed by a
# hash whose first byte is BREAK, so it meets no key of the first kind. Its text confirms it.

cimport cython


cdef struct Slot:
    uint64_t key  # 0 while the slot is free
    uint32_t id


cdef struct Span:
    int64_t start
    int64_t length


cdef uint64_t GOLDEN = 0x9E3779B97F4A7C15
cdef uint64_t LOW_BITS = 0x0101010101010101
cdef uint64_t HIGH_BITS = 0x8080808080808080

# FIRST_BYTES[n] keeps the first n bytes of a word, in this machine's byte order.
cdef uint64_t[9] FIRST_BYTES
for _length in range(9):
    memcpy(&FIRST_BYTES[<int>_length], <const char*>b"\xff\xff\xff\xff\xff\xff\xff\xff", _length)


@cython.final
cdef class Numbering:
    """Numbers the units found in an array of code points. Call it with an id for the text."""

    cdef object owner  # of `codes`
    cdef const uint32_t* codes
    cdef Slot* slots
    cdef Span* spans  # where each id first occurred
    cdef Py_ssize_t size
    cdef int bits  # there are 2**bits slots, at most a quarter of them taken

    cdef int start(self, Py_ssize_t units) except -1 nogil:
        """Make a table for about that many units, most of which repeat."""
        cdef int bits = 5
        while bits < 14 and 1 << bits < 4 * units:
            bits += 1
        return self.resize(bits)

    def __dealloc__(self):
        free(self.slots)

    def __call__(self, Py_ssize_t id):
        if not 0 <= id < self.size:
            raise IndexError(f"no unit has id {id}")
        cdef Span span = self.spans[id]
        return "".join([chr(self.codes[span.start + k]) for k in range(span.length)])

    cdef inline size_t home(self, uint64_t key) noexcept nogil:
        return (key * GOLDEN) >> (64 - self.bits)

    cdef int resize(self, int bits) except -1 nogil:
        cdef size_t k, at, count = <size_t>1 << bits
        cdef size_t old_count = <size_t>1 << self.bits if self.slots != NULL else 0
        cdef Slot* old = self.slots
        self.slots = <Slot*>checked(calloc(count * sizeof(Slot) + count // 4 * sizeof(Span), 1))
        self.bits = bits
        if old != NULL:
            memcpy(self.slots + count, self.spans, self.size * sizeof(Span))
        self.spans = <Span*>(self.slots + count)
        for k in range(old_count):
            if old[k].key:
                at = self.home(old[k].key)
                while self.slots[at].key:
                    at = (at + 1) & (count - 1)
                self.slots[at] = old[k]
        free(old)
        return 0

    cdef int number(
        self, uint32_t* starts, Py_ssize_t count, const uint8_t* narrow
    ) except -1 nogil:
        """Replace the starts of `count` units by their ids. Nine bytes of each must be readable."""
        cdef const Slot* slots = self.slots
        cdef const Slot* slot
        cdef uint64_t key, golden = GOLDEN
        cdef size_t start, following = starts[0], length
        cdef int shift = 64 - self.bits
        cdef Py_ssize_t k
        for k in range(count):
            start, following = following, starts[k + 1]
            memcpy(&key, narrow + start, 8)
            # The delimiters before the next unit are zeros, and so leave the key as it is.
            key &= FIRST_BYTES[min(following - start, <size_t>8)]
            slot = &slots[key * golden >> shift]
            if slot.key == key and (following - start <= 8 or narrow[start + 8] == BREAK):
                starts[k] = slot.id
                continue
            length = unit_length(narrow, start, following)
            if length > 8 or (~key - LOW_BITS) & key & HIGH_BITS:  # the latter: a byte is RARE
                starts[k] = self.probe(self.hash(start, length), start, length, False)
            else:
                starts[k] = self.probe(key, start, length, True)
            slots, shift = self.slots, 64 - self.bits
        return 0

    cdef uint64_t hash(self, Py_ssize_t start, Py_ssize_t length) noexcept nogil:
        cdef uint64_t key = 0
        cdef Py_ssize_t k
        for k in range(start, start + length):
            key = (key ^ (key >> 29) ^ self.codes[k]) * GOLDEN + 1
        return (key | FIRST_BYTES[2]) ^ FIRST_BYTES[1]

    cdef int64_t probe(
        self, uint64_t key, Py_ssize_t start, Py_ssize_t length, bint exact
    ) except -1 nogil:
        cdef Span span
        if 4 * self.size == <Py_ssize_t>1 << self.bits:
            self.resize(self.bits + 1)
        cdef size_t at = self.home(key)
        while self.slots[at].key:
            if self.slots[at].key == key:
                span = self.spans[self.slots[at].id]
                if exact or (
                    span.length == length
                    and memcmp(self.codes + span.start, self.codes + start, 4 * length) == 0
                ):
                    return self.slots[at].id
            at = (at + 1) & ((<size_t>1 << self.bits) - 1)
        self.slots[at] = Slot(key, self.size)
        self.spans[self.size] = Span(start, length)
        self.size += 1
        return self.size - 1
