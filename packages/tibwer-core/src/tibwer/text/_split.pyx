"""From texts to integer units, with no Python object per unit."""

import numpy as np

from cpython.ref cimport PyObject
from cpython.unicode cimport PyUnicode_Substring
from libc.stdint cimport int64_t, uint8_t, uint32_t, uint64_t
from libc.stdlib cimport calloc, free, malloc
from libc.string cimport memcmp, memcpy, memset

from tibwer.buffers cimport checked, copy_text, data_of, fetch_ahead, item_of, length_of

include "numbering.pxi"
include "edges.pxi"
include "lines.pxi"

cdef object empty = np.empty, INT64 = np.dtype("int64"), UINT32 = np.dtype("uint32")


def copy_code_points(tuple texts):
    """The code points of all texts in one array, and the offset of each text in it."""
    cdef Py_ssize_t k, count = len(texts), total = 0
    offset_array = empty(count + 1, INT64)
    cdef int64_t* offsets = <int64_t*>data_of(offset_array)
    offsets[0] = 0
    for k in range(count):
        fetch_ahead(texts, k, count, 256)
        total += length_of(item_of(texts, k))
        offsets[k + 1] = total
    code_array = empty(total, UINT32)
    cdef Py_UCS4* codes = <Py_UCS4*>data_of(code_array)
    for k in range(count):
        copy_text(item_of(texts, k), codes + offsets[k], total - offsets[k], False)
    return code_array, offset_array


cdef enum:
    TABLE_SIZE = 0xFF01  # up to the last delimiter; the final entry stands for all beyond it
    BREAK = 0  # the class of a character at which units break
    RARE = 0xFF  # the class of a character that has no byte of its own


cdef class Splitter:
    """Cuts text at the given characters.

    With `attach` false they are delimiters, and units are the runs between them. With `attach`
    true they are marks, and a unit is any other character with the marks that follow it.
    """

    cdef uint8_t[TABLE_SIZE] narrow  # a byte for each common character, so that units pack
    cdef uint8_t[TABLE_SIZE] listed
    cdef bint attach

    def __init__(self, str characters, bint attach):
        cdef Py_ssize_t code
        self.attach = attach
        memset(self.narrow, RARE, TABLE_SIZE)
        for code in range(0x0F00, 0x0FC0):
            self.narrow[code] = code - 0x0F00 + 1
        for code, character in enumerate("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ "):
            self.narrow[ord(character)] = 0xC1 + code
        for character in characters:
            if ord(character) >= TABLE_SIZE - 1:
                raise ValueError(f"cannot split at U+{ord(character):04X}")
            self.listed[ord(character)] = True
            if not attach:
                self.narrow[ord(character)] = BREAK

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

    cdef inline Py_ssize_t find_edges(
        self, const uint32_t* codes, const uint8_t* narrow, Py_ssize_t start, Py_ssize_t stop,
        uint32_t* edges,
    ) noexcept nogil:
        """Write the start and end of each unit of one text, and return how many edges that makes.

        Unit lengths are too irregular to predict, so both ways advance without branching.
        """
        if not self.attach:
            return edges_of_runs(narrow, start, stop, edges)
        if start == stop:
            return 0
        cdef Py_ssize_t k, count = 1
        edges[0] = start
        for k in range(start + 1, stop):
            edges[count] = edges[count + 1] = k
            count += 2 * (self.listed[min(codes[k], <uint32_t>TABLE_SIZE - 1)] == 0)
        edges[count] = stop
        return count + 1

    def split(self, text):
        """The units of one text, as strings."""
        cdef Py_ssize_t k, count, length = length_of(<PyObject*>text)
        cdef uint32_t* codes = <uint32_t*>checked(malloc(4 * length + scratch_size(length)))
        cdef uint32_t* edges = codes + length
        cdef uint8_t* narrow = <uint8_t*>(edges + most_edges(length))
        try:
            copy_text(<PyObject*>text, <Py_UCS4*>codes, length, False)
            self.narrow_codes(codes, length, narrow)
            count = self.find_edges(codes, narrow, 0, length, edges)
            return [PyUnicode_Substring(text, edges[k], edges[k + 1]) for k in range(0, count, 2)]
        finally:
            free(codes)

    def spans(self, tuple texts):
        """A row for each unit of all the texts: its start and end in its own text."""
        code_array, offset_array = copy_code_points(texts)
        cdef const uint32_t* codes = <uint32_t*>data_of(code_array)
        cdef const int64_t* offsets = <int64_t*>data_of(offset_array)
        cdef Py_ssize_t t, k, found, count = 0, length = len(code_array)
        edge_array = empty(scratch_size(length) // 4 + 1, UINT32)
        cdef uint32_t* edges = <uint32_t*>data_of(edge_array)
        cdef uint8_t* narrow = <uint8_t*>(edges + most_edges(length))
        self.narrow_codes(codes, length, narrow)
        for t in range(len(texts)):
            found = self.find_edges(codes, narrow, offsets[t], offsets[t + 1], edges + count)
            for k in range(count, count + found):
                edges[k] -= offsets[t]
            count += found
        return edge_array[:count].astype(INT64).reshape(-1, 2)

    def number(self, code_array, offset_array):
        """The ids of all units, the offset of each text among them, and their `Numbering`.

        The arguments are what `copy_code_points` returns. The offsets are overwritten.
        """
        cdef Numbering numbering = Numbering.__new__(Numbering)
        numbering.owner, numbering.codes = code_array, <uint32_t*>data_of(code_array)
        cdef int64_t* offsets = <int64_t*>data_of(offset_array)
        cdef Py_ssize_t t, start = 0, stop, count = 0, size = len(offset_array) - 1
        cdef Py_ssize_t length = offsets[size]
        scratch = empty(scratch_size(length) // 4 + 1, UINT32)
        cdef uint32_t* edges = <uint32_t*>data_of(scratch)
        cdef uint8_t* narrow = <uint8_t*>(edges + most_edges(length))
        # Pass by pass over the batch: a loop for each text would mispredict each end.
        with nogil:
            self.narrow_codes(numbering.codes, length, narrow)
            for t in range(1, size + 1):
                stop = offsets[t]
                count += self.find_edges(numbering.codes, narrow, start, stop, edges + count)
                offsets[t], start = count // 2, stop
            numbering.start(count // 2)  # only now, so that its table is fresh in the cache
            numbering.number(edges, count // 2, narrow)
        id_array = empty(count // 2, UINT32)
        memcpy(data_of(id_array), edges, 2 * count)
        return id_array, offset_array, numbering
