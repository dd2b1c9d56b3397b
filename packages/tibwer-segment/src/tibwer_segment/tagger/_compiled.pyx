"""From texts to numbered words by way of tags, and the steps of that which training shares."""

import re

import numpy as np

from tibwer import SYLLABLE_DELIMITERS

cimport cython
from cpython.unicode cimport PyUnicode_GetLength
from libc.stdint cimport int8_t, int16_t, int32_t, int64_t, uint8_t, uint16_t, uint32_t, uint64_t
from libc.stdlib cimport calloc, free, malloc
from libc.string cimport memcpy, memset


cdef extern from "Python.h":
    Py_UCS4* PyUnicode_AsUCS4(object text, Py_UCS4* buffer, Py_ssize_t size, int nul) except NULL


include "../matcher/symbols.pxi"
include "../matcher/vocabulary.pxi"
include "syllables.pxi"
include "features.pxi"
include "tags.pxi"
include "scores.pxi"


cdef object first_of_each(tuple texts):
    """Where each text first occurs. Looking a text up costs far less than cutting it again."""
    seen = {}
    return np.array([seen.setdefault(text, t) for t, text in enumerate(texts)], np.int64)


def find_words(Model model not None, tuple texts not None):
    """The numbers of all words, each text's offset among them, their `Vocabulary`, and their spans
    in their own texts."""
    cdef Batch batch = Batch(texts)
    cdef Py_ssize_t t, at, found = 0, count = len(texts), room = len(batch.codes)
    number_array, span_array = np.empty(room, np.uint32), np.empty((room, 2), np.int32)
    offset_array = np.zeros(count + 1, np.int64)
    cdef uint32_t[::1] numbers = number_array
    cdef int32_t[:, ::1] spans = span_array
    cdef int64_t[::1] offsets = offset_array
    cdef int16_t[::1] hidden = np.empty((batch.most + WINDOW) * HIDDEN, np.int16)
    cdef int16_t[::1] recalled = np.empty((batch.most + WINDOW) * MEMORY_WIDTH, np.int16)
    cdef int32_t[::1] scores = np.empty(batch.most * SCORES, np.int32)
    cdef uint8_t[::1] tags = np.empty(batch.most, np.uint8)
    cdef Symbols symbols = Symbols(model.lexicon.table)
    cdef Vocabulary vocabulary = Vocabulary(symbols, min(room // 4, 8192))
    cdef Syllable* last
    cdef uint32_t affix, word = NO_SYMBOL
    cdef bint cut
    cdef int64_t[::1] first = first_of_each(texts)
    with nogil:
        for t in range(count):
            if first[t] < t:
                for at in range(offsets[first[t]], offsets[first[t] + 1]):
                    numbers[found] = numbers[at]
                    spans[found, 0], spans[found, 1] = spans[at, 0], spans[at, 1]
                    found += 1
                offsets[t + 1] = found
                continue
            batch.read(t, symbols)
            model.score(batch, &hidden[0], &recalled[0], &scores[0])
            choose_tags(&scores[0], batch.count, &tags[0])
            break_long_words(&tags[0], batch.count)
            for at in range(batch.count):
                last, cut = batch.syllables + at, tags[at] & CUT
                if word == NO_SYMBOL:
                    spans[found, 0] = last.start
                word = symbols.join(word, last.host if cut else last.whole)
                if tags[at] >= END:
                    numbers[found] = vocabulary.number(word, BARE)
                    spans[found, 1] = last.host_end if cut else last.end
                    found, word = found + 1, NO_SYMBOL
                if cut:
                    affix = symbols.syllable(batch.text + last.host_end, affix_length(last.affix))
                    numbers[found] = vocabulary.number(affix, MARKED)
                    spans[found, 0], spans[found, 1] = last.host_end, last.end
                    found += 1
            offsets[t + 1] = found
    return number_array[:found], offset_array, vocabulary, span_array[:found]


def host_of(str syllable not None):
    """A syllable without the affix that could be cut from it."""
    cdef Py_UCS4[MOST_PACKED] ending  # longer than any that `find_affix` tells apart
    cdef Py_ssize_t length = min(len(syllable), MOST_PACKED)
    PyUnicode_AsUCS4(syllable[len(syllable) - length:], ending, length, False)
    return syllable[:len(syllable) - affix_length(find_affix(<uint32_t*>ending, length))]


def find_features(Lexicon lexicon not None, tuple texts not None):
    """The network's features and the memory's, as (syllable, row). Syllables are numbered on from
    one text to the next."""
    cdef Batch batch = Batch(texts)
    cdef Symbols symbols = Symbols(lexicon.table)
    cdef Py_ssize_t t, at, k, before = 0
    cdef Features found
    network, memory = [], []
    for t in range(len(texts)):
        for at in range(batch.read(t, symbols)):
            found.in_network = found.in_memory = 0
            lexicon.add_own(&found, batch.text, batch.syllables + at)
            lexicon.add_context(&found, batch.syllables, at, batch.count)
            for k in range(found.in_network):
                network += before + at + found.network[k].ahead, found.network[k].row
            for k in range(found.in_memory):
                memory += before + at, found.memory[k]
        before += batch.count
    return np.array(network, np.int32).reshape(-1, 2), np.array(memory, np.int32).reshape(-1, 2)


def best_tags(const int32_t[:, ::1] scores not None, const int64_t[::1] offsets not None):
    """The tag of each syllable, for texts that begin at `offsets`."""
    cdef Py_ssize_t t
    tag_array = np.zeros(len(scores), np.uint8)
    cdef uint8_t[::1] tags = tag_array
    for t in range(len(offsets) - 1):
        if scores.shape[1] != SCORES or not 0 <= offsets[t] < offsets[t + 1] <= len(scores):
            raise ValueError(f"text {t} has no scores")
        choose_tags(&scores[offsets[t], 0], offsets[t + 1] - offsets[t], &tags[offsets[t]])
    return tag_array
