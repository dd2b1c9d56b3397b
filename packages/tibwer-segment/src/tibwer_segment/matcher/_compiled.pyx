"""From texts to numbered words, with no Python object per word."""

import numpy as np

cimport cython
from cpython.unicode cimport PyUnicode_GetLength
from libc.stdint cimport int32_t, int64_t, uint8_t, uint32_t, uint64_t
from libc.stdlib cimport calloc, free, malloc


cdef extern from "Python.h":
    Py_UCS4* PyUnicode_AsUCS4(object text, Py_UCS4* buffer, Py_ssize_t size, int nul) except NULL


include "characters.pxi"
include "symbols.pxi"
include "vocabulary.pxi"
include "words.pxi"
include "strict.pxi"
include "oddities/chunks.pxi"
include "oddities/tokens.pxi"
include "spans.pxi"

cdef enum:
    LONGEST_TEXT = 1 << 29  # twice this still fits the 32-bit positions of a chunk


def find_words(
    Lexicon lexicon not None, tuple texts not None, bint strict, int64_t[:, ::1] spans=None
):
    """The numbers of all tokens, each text's offset among them, and their `Vocabulary`; then which
    texts botok raises on, and whether the published words leave any character uncompared.

    `spans`, if given, gets a row for each token: its start and end in its own text.
    """
    cdef bint placing = spans is not None
    cdef Py_ssize_t t, k, length, count = len(texts), total = 0, longest = 0
    offset_array = np.zeros(count + 1, np.int64)
    cdef int64_t[::1] offsets = offset_array
    for t in range(count):
        length = PyUnicode_GetLength(texts[t])
        total, longest = total + length, max(longest, length)
        offsets[t + 1] = total
    if longest > LONGEST_TEXT:
        raise ValueError(f"a text of {longest:,} code points is too long; score it page by page")
    cdef uint32_t[::1] codes = np.empty(total + 1, np.uint32)
    for t in range(count):
        PyUnicode_AsUCS4(texts[t], <Py_UCS4*>&codes[offsets[t]], total - offsets[t], False)

    number_array, failed_array = np.empty(2 * total, np.uint32), np.zeros(count, np.uint8)
    cdef uint32_t[::1] numbers = number_array
    cdef uint8_t[::1] failed = failed_array
    cdef Line line = Line(lexicon, strict, longest)
    cdef Chunker chunker = Chunker(0 if strict and not placing else longest)
    cdef Vocabulary vocabulary = Vocabulary(line.symbols, min(total // 4, 8192))
    cdef Py_ssize_t start = 0, found = 0
    cdef uint8_t marks = 0
    with nogil:
        for t in range(count):
            length = offsets[t + 1] - start
            if strict:
                strict_words(line, &codes[start], length)
            elif not published_words(line, chunker, &codes[start], length):
                failed[t] = True
                plain_syllables(line, &codes[start], length)
            if not strict and not marks & UNCOMPARED:
                for k in range(start, start + length):
                    marks |= look_up(lexicon.marks, codes[k])
            for k in range(line.count):
                numbers[found + k] = vocabulary.number(line.tokens[k].symbol, line.tokens[k].form)
            if placing:
                if found + line.count > spans.shape[0] or spans.shape[1] != 2:
                    raise ValueError("spans needs a row of two for each token")
                if strict or failed[t]:
                    take_whole(chunker, &codes[start], length, lexicon.marks)
                place_tokens(line, chunker, &codes[start], spans, found)
            start, found = start + length, found + line.count
            offsets[t + 1] = found
    uncompared = marks & UNCOMPARED != 0
    return number_array[:found], offset_array, vocabulary, failed_array.view(bool), uncompared
