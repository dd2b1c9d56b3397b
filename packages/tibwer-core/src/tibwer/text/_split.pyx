"""From texts to integer units, with no Python object per unit."""

import sys

import numpy as np

from cpython.ref cimport PyObject
from cpython.unicode cimport PyUnicode_Substring
from libc.stdint cimport int64_t, uint8_t, uint16_t, uint32_t, uint64_t
from libc.stdlib cimport calloc, free, malloc
from libc.string cimport memcmp, memcpy, memset

from tibwer.buffers cimport checked, copy_text, data_of, fetch_ahead, item_of, length_of

include "numbering.pxi"
include "starts.pxi"
include "lines.pxi"
include "rewrite.pxi"

cdef object empty = np.empty
cdef object INT64 = np.dtype("int64"), UINT32 = np.dtype("uint32")


def copy_code_points(tuple columns, Py_ssize_t start=0, Py_ssize_t stop=sys.maxsize):
    """The code points of these rows of each tuple of texts in one array, and each text's offset."""
    cdef tuple texts
    cdef Py_ssize_t k, row = 0, total = 0
    for texts in columns:
        row += max(0, min(stop, len(texts)) - start)
    offset_array = empty(row + 1, INT64)
    cdef int64_t* offsets = <int64_t*>data_of(offset_array)
    offsets[0] = row = 0
    for texts in columns:
        for k in range(start, min(stop, len(texts))):
            fetch_ahead(texts, k, len(texts), 256)
            total += length_of(item_of(texts, k))
            row += 1
            offsets[row] = total
    code_array = empty(total, UINT32)
    cdef Py_UCS4* codes = <Py_UCS4*>data_of(code_array)
    for texts in columns:
        for k in range(start, min(stop, len(texts))):
            copy_text(item_of(texts, k), codes + offsets[0], total - offsets[0], False)
            offsets += 1
    return code_array, offset_array


cdef enum:
    TABLE_SIZE = 0xFF01  # up to the last delimiter; the final entry stands for all beyond it
    BREAK = 0  # the byte of a delimiter
    RARE = 0xFF  # the byte of a character that has none of its own

COMMON = "".join(map(chr, [*range(0x0F00, 0x0FC0), *range(65, 91), *range(97, 123), 32]))


@cython.final
cdef class Cut:
    """Code points that were cut into `count` units."""

    cdef object memory  # an array that begins with the starts
    cdef uint8_t* narrow  # a byte for each code point, then BREAK
    cdef uint32_t* starts  # of each unit, then the end of the last text
    cdef Py_ssize_t count

    cdef inline Py_ssize_t end(self, Py_ssize_t k) noexcept nogil:
        return self.starts[k] + unit_length(self.narrow, self.starts[k], self.starts[k + 1])


cdef class Splitter:
    """Cuts text at the given characters.

    With `attach` false they are delimiters, and units are the runs between them. With `attach`
    true they are marks, and a unit is any other character with the marks that follow it.
    """

    cdef uint8_t[TABLE_SIZE] narrow  # a byte for each common character, so that units pack
    cdef int unlisted  # the least byte of a character that is not listed
    cdef bint attach

    def __init__(self, str characters, bint attach):
        self.attach, self.unlisted = attach, 1 + attach * len(characters)
        others = [character for character in COMMON if character not in characters]
        if ord(max(characters)) >= TABLE_SIZE - 1 or self.unlisted > min(0x80, RARE - len(others)):
            raise ValueError(f"cannot split at {characters!r}")
        memset(self.narrow, RARE, TABLE_SIZE)
        for byte, character in enumerate(characters, 1):
            self.narrow[ord(character)] = byte if attach else BREAK
        for byte, character in enumerate(others, self.unlisted):
            self.narrow[ord(character)] = byte

    cdef void narrow_codes(
        self, const uint32_t* codes, Py_ssize_t length, uint8_t* narrow
    ) noexcept nogil:
        cdef const uint8_t* table = self.narrow
        cdef Py_ssize_t k, stop, start = 0
        cdef uint32_t seen
        while start < length:
            stop, seen = min(start + 512, length), 0
            for k in range(start, stop):
                seen |= codes[k]
            if seen < TABLE_SIZE:  # the usual case, which takes half the instructions
                for k in range(start, stop):
                    narrow[k] = table[codes[k]]
            else:
                for k in range(start, stop):
                    narrow[k] = table[min(codes[k], <uint32_t>TABLE_SIZE - 1)]
            start = stop
        memset(narrow + length, BREAK, 8)

    cdef Cut cut(self, const uint32_t* codes, int64_t* offsets, Py_ssize_t texts):
        """Find the units of the texts. Their offsets become offsets among the units.

        Each pass goes over all the texts, since a loop for each text would mispredict each end.
        """
        cdef Py_ssize_t t, at, length = offsets[texts], groups = length // 8 + 1
        if length >> 31:
            raise MemoryError("too much text for one call of the segmenter; pass fewer texts")
        cdef Cut cut = Cut.__new__(Cut)
        # One block for all: glibc would hand several back, and fault them in again for each batch.
        cut.memory = empty(length + 10 + 4 * groups, UINT32)
        cut.starts = <uint32_t*>data_of(cut.memory)
        cdef uint32_t* earlier = cut.starts + length + 8
        cdef uint8_t* bits = <uint8_t*>(earlier + groups)
        cut.narrow = bits + groups
        with nogil:
            self.narrow_codes(codes, length, cut.narrow)
            memset(bits, 0, groups)
            for t in range(texts):
                bits[offsets[t] >> 3] |= (offsets[t] < length) << (offsets[t] & 7)
            cut.count = list_starts(
                cut.narrow, groups, self.unlisted, self.attach, bits, earlier, cut.starts
            )
            cut.starts[cut.count] = length
            for t in range(texts + 1):
                at = offsets[t]
                offsets[t] = earlier[at >> 3] + BITS[bits[at >> 3] & ((1 << (at & 7)) - 1)]
        return cut

    def split(self, text):
        """The units of one text, as strings."""
        cdef Py_ssize_t k, length = length_of(<PyObject*>text)
        cdef int64_t[2] offsets = [0, length]
        cdef Py_UCS4* codes = <Py_UCS4*>checked(malloc(4 * length + 4))
        cdef Cut cut
        try:
            cut = self.cut(<uint32_t*>copy_text(<PyObject*>text, codes, length, False), offsets, 1)
        finally:
            free(codes)
        return [PyUnicode_Substring(text, cut.starts[k], cut.end(k)) for k in range(cut.count)]

    def spans(self, tuple texts):
        """A row for each unit of all the texts: its start and end in its own text."""
        codes, offsets = copy_code_points((texts,))
        firsts = offsets[:len(texts)].copy()
        cdef Cut cut = self.cut(<uint32_t*>data_of(codes), <int64_t*>data_of(offsets), len(texts))
        span_array = empty((cut.count, 2), INT64)
        cdef int64_t* spans = <int64_t*>data_of(span_array)
        cdef Py_ssize_t k
        for k in range(cut.count):
            spans[2 * k], spans[2 * k + 1] = cut.starts[k], cut.end(k)
        span_array -= firsts.repeat(np.diff(offsets))[:, None]
        return span_array

    def number(self, codes, offsets):
        """The ids of all units, the offset of each text among them, and their `Numbering`.

        The arguments are what `copy_code_points` returns. The offsets are overwritten.
        """
        cdef Numbering numbering = Numbering.__new__(Numbering)
        numbering.owner, numbering.codes = codes, <uint32_t*>data_of(codes)
        cdef Cut cut = self.cut(numbering.codes, <int64_t*>data_of(offsets), len(offsets) - 1)
        with nogil:
            numbering.start(cut.count)
            numbering.number(cut.starts, cut.count, cut.narrow)
        return cut.memory[:cut.count], offsets, numbering
