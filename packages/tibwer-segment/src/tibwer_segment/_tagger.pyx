"""The tagger: from texts to numbered words by way of tags, and the steps that training shares."""

import re

from tibwer import SYLLABLE_DELIMITERS

from libc.stdint cimport int8_t, int16_t, uint16_t
from libc.string cimport memcpy, memset

include "_symbols.pxi"

# Reading a text into syllables, and finding the affix that each may end in.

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
_every = np.arange(CODES, dtype="<u4").tobytes().decode("utf-32-le", "surrogatepass")
for _kind, _characters in [
    (DELIMITER, rf"\s{SYLLABLE_DELIMITERS}"),
    (CONSONANT, "\u0f40-\u0f6c"),
    (PREFIX, "གདབམའ"),
    (SIGN, "\u0f00\u0f35\u0f37-\u0f39\u0f71-\u0f84\u0f86\u0f90-\u0fbc"),
]:
    for _character in re.findall(f"[{_characters}]", _every):
        KINDS[ord(_character)] = _kind


cdef struct Syllable:
    int32_t start, host_end, end  # in its text; the affix lies between the last two
    uint32_t whole, host  # symbols, which are equal if there is no affix
    Affix affix


cdef inline Affix find_affix(const uint32_t* codes, Py_ssize_t length) noexcept nogil:
    """Find the affix that could be cut from a syllable. The model says whether it is."""
    if length < 2:
        return NO_AFFIX
    cdef Py_UCS4 last = <Py_UCS4>codes[length - 1], before = <Py_UCS4>codes[length - 2]
    if last == "ས" or last == "ར":
        # After a final consonant, as in ཐུགས, these letters are no affix.
        if (
            length == 2
            or look_up(KINDS, before) not in (CONSONANT, PREFIX)
            or length == 3 and look_up(KINDS, codes[0]) == PREFIX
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
        self.codes, self.starts, longest = code_points(texts)
        self.most = longest // 2 + 2
        self.syllables = <Syllable*>checked(malloc(self.most * sizeof(Syllable)))

    def __dealloc__(self):
        free(self.syllables)

    cdef Py_ssize_t read(self, Py_ssize_t t, Symbols symbols) except -1 nogil:
        """Find the syllables that `tibwer.syllable_segment` would, and return their count."""
        cdef Py_ssize_t start, k = 0, size = self.starts[t + 1] - self.starts[t]
        cdef const uint32_t* codes = &self.codes[self.starts[t]]
        cdef Syllable* found = self.syllables
        while k < size:
            start = k
            while k < size and look_up(KINDS, codes[k]) != DELIMITER:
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


# What is said of each syllable, and choosing the tags that score best together.

cpdef enum Tag:
    BEGIN
    MIDDLE
    END
    SINGLE
    CUT  # a flag on END or SINGLE: the affix is a word of its own

cpdef enum:
    SCORES = 5  # of a syllable: one for each `Tag`

cdef enum:
    NEVER = -(1 << 30)
    LONGEST_WORD = 8  # syllables; 1 gold word in 7,000 is longer


cdef void choose_tags(const int32_t* scores, Py_ssize_t count, uint8_t* tags) noexcept nogil:
    """Choose the best tags by Viterbi's algorithm. After a syllable, a word is open or closed."""
    cdef int64_t opened = <int64_t>NEVER * 256, closed = 0, begin, middle, end, single
    cdef const int32_t* own
    cdef Py_ssize_t at
    cdef bint is_open = False, continues
    for at in range(count):
        own = scores + at * SCORES
        begin, middle = closed + own[<int>BEGIN], opened + own[<int>MIDDLE]
        single, end = closed + own[<int>SINGLE], opened + own[<int>END]
        opened, closed = max(begin, middle), max(single, end) + max(own[<int>CUT], 0)
        tags[at] = (end > single) | (middle > begin) << 1  # for now, how each state was reached
    for at in range(count - 1, -1, -1):
        continues = tags[at] >> is_open & 1
        if is_open:
            tags[at] = MIDDLE if continues else BEGIN
        else:
            tags[at] = (END if continues else SINGLE) | CUT * (scores[at * SCORES + <int>CUT] > 0)
        is_open = continues


cdef void break_long_words(uint8_t* tags, Py_ssize_t count) noexcept nogil:
    """Cut a word of more than `LONGEST_WORD` syllables into them. Otherwise a recogniser that
    loops on one syllable could be charged a single error."""
    cdef Py_ssize_t at, k, start = 0
    for at in range(count):
        if tags[at] >= END:
            if at - start >= LONGEST_WORD:
                for k in range(start, at + 1):
                    tags[k] = SINGLE | tags[k] & CUT
            start = at + 1


include "_tagger_model.pxi"


cdef object first_of_each(tuple texts):
    """Find where each text first occurs, since copying its words is quicker than cutting it."""
    seen = {}
    return np.array([seen.setdefault(text, t) for t, text in enumerate(texts)], np.int64)


def find_words(Model model not None, tuple texts not None):
    """Cut texts into words. Returns their numbers, each text's offset among them, a `Vocabulary`,
    and each word's span in its text."""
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
    """Return a syllable without the affix that could be cut from it."""
    cdef Py_UCS4[MOST_PACKED] ending  # longer than any that `find_affix` tells apart
    cdef Py_ssize_t length = min(len(syllable), MOST_PACKED)
    PyUnicode_AsUCS4(syllable[len(syllable) - length:], ending, length, False)
    return syllable[:len(syllable) - affix_length(find_affix(<uint32_t*>ending, length))]


def find_features(RunTable lexicon not None, tuple texts not None):
    """List the network's features and the memory's, as (syllable, row), for training. Syllables
    are numbered on from one text to the next."""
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
    """Choose the tag of each syllable, for texts that begin at `offsets`."""
    cdef Py_ssize_t t
    tag_array = np.zeros(len(scores), np.uint8)
    cdef uint8_t[::1] tags = tag_array
    for t in range(len(offsets) - 1):
        if scores.shape[1] != SCORES or not 0 <= offsets[t] < offsets[t + 1] <= len(scores):
            raise ValueError(f"text {t} has no scores")
        choose_tags(&scores[offsets[t], 0], offsets[t + 1] - offsets[t], &tags[offsets[t]])
    return tag_array
