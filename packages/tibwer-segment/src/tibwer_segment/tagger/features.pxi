# What the model sees. A feature is a row of weights, added to a window around one syllable.
#
# There are two tables of rows. The network's are for spelling, for syllables, and for grades of how
# often a run of syllables was a word. The memory's are for particular syllables and pairs.

cpdef enum:
    WINDOW = 5  # syllables
    LONGEST_RUN = 5
    AFFIX_ROWS = 7  # both tables begin with a row for each `Affix`...
    FIRST_ROW = 7  # ...then one for the first syllable of a text, and one for the last
    LAST_ROW = 8
    SHARED_ROWS = 9
    SPELLING_ROWS = 1033  # in the network, these are followed by 256 letters in each of 4 places

cdef enum:
    MOST_FEATURES = 7 + 4 * LONGEST_RUN  # of one syllable, in one table


cdef struct Feature:
    int32_t ahead  # the middle of its window is this many syllables on
    int32_t row


cdef struct Features:
    Feature[MOST_FEATURES] network
    int32_t[MOST_FEATURES] memory
    Py_ssize_t in_network, in_memory


cdef inline void add_to_network(Features* found, int32_t row, int32_t ahead) noexcept nogil:
    found.network[found.in_network] = Feature(ahead, row)
    found.in_network += 1


cdef inline void add_to_memory(Features* found, int32_t row) noexcept nogil:
    found.memory[found.in_memory] = row
    found.in_memory += 1


cdef inline void add_to_both(Features* found, int32_t row) noexcept nogil:
    add_to_network(found, row, 0)
    add_to_memory(found, row)


cdef inline void add_letter(Features* found, int place, uint32_t code) noexcept nogil:
    if code >> 8 == 0x0F:
        add_to_network(found, SHARED_ROWS + 256 * place + (code & 0xFF), 0)


@cython.final
cdef class Lexicon:
    """The runs of syllables that training met, as a trie of symbols.

    `rows[symbol, form]` is two rows of the network, or 0 for none. Form 0 is for a run that stands
    in the text as it is, and form 1 for one that is followed by an affix.
    """

    cdef Table table
    cdef const uint16_t[:, :, ::1] rows
    cdef uint8_t[::1] goes_on  # whether a symbol begins a longer run: this spares most searches

    def __cinit__(self, const uint64_t[::1] keys not None, const uint16_t[:, :, ::1] rows not None):
        cdef Py_ssize_t k, count = keys.shape[0]
        if (rows.shape[0], rows.shape[1], rows.shape[2]) != (count, 2, 2):
            raise ValueError("the lexicon needs four rows for each key")
        self.table, self.rows, self.goes_on = Table(count), rows, np.zeros(count, np.uint8)
        for k in range(count):
            if self.table.add(keys[k]) != k or keys[k] >= JOINED and left_of(keys[k]) >= k:
                raise ValueError(f"key {k} of the lexicon is not made of earlier ones")
            if keys[k] & JOINED:
                self.goes_on[left_of(keys[k])] = True

    cdef inline void add_own(
        self, Features* found, const uint32_t* codes, const Syllable* syllable
    ) noexcept nogil:
        """The features that a syllable has wherever it stands."""
        cdef Py_ssize_t first = syllable.start, last = syllable.host_end - 1
        add_to_both(found, syllable.affix)
        add_letter(found, 0, codes[first])
        if last > first:
            add_letter(found, 1, codes[first + 1])
            add_letter(found, 2, codes[last - 1])
            add_letter(found, 3, codes[last])
        self.add_run(found, syllable.whole, 1, 0)
        if syllable.affix != NO_AFFIX:
            self.add_run(found, syllable.host, 1, 1)

    cdef inline void add_context(
        self, Features* found, const Syllable* syllables, Py_ssize_t at, Py_ssize_t count
    ) noexcept nogil:
        """The features of a syllable's place in its text, and of the runs that it begins."""
        cdef Py_ssize_t length
        cdef uint32_t run = syllables[at].whole
        cdef const Syllable* last
        if at == 0:
            add_to_both(found, FIRST_ROW)
        if at == count - 1:
            add_to_both(found, LAST_ROW)
        for length in range(2, min(<Py_ssize_t>LONGEST_RUN, count - at) + 1):
            if run >= self.table.size or not self.goes_on[run]:
                break
            last = syllables + at + length - 1
            if last.affix != NO_AFFIX:
                self.add_run(found, self.table.find(combine(JOINED, run, last.host)), length, 1)
            run = self.table.find(combine(JOINED, run, last.whole))
            self.add_run(found, run, length, 0)

    cdef inline void add_run(
        self, Features* found, uint32_t run, Py_ssize_t length, int form
    ) noexcept nogil:
        cdef int k
        if run < self.table.size:
            for k in range(2):
                if self.rows[run, form, k]:
                    add_to_network(found, self.rows[run, form, k], (length - 1) // 2)
            if length <= 2:
                add_to_memory(found, SHARED_ROWS + run)
