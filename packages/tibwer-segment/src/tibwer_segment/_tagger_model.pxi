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
cdef class RunTable:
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
        """Add the features that a syllable has wherever it stands."""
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
        """Add the features of a syllable's place in its text, and of the runs that it begins."""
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


# From features to scores. It is all in integers, so that every machine cuts the same words.

cpdef enum:
    HIDDEN = 32  # units of the network for each syllable
    NETWORK_SCALE = 256  # its scores are this many times finer than the memory's

cdef enum:
    NETWORK_WIDTH = 160  # WINDOW * HIDDEN
    MEMORY_WIDTH = 32  # WINDOW * SCORES, rounded up to whole vectors


cdef struct Sums:
    int16_t[NETWORK_WIDTH] network
    int16_t[MEMORY_WIDTH] memory


ctypedef fused Weight:
    int8_t
    int16_t


cdef inline void add_row(int16_t* sums, const Weight* row, size_t width) noexcept nogil:
    cdef size_t k
    for k in range(width):
        sums[k] += row[k]


cdef inline int32_t dot(const int16_t* units, const int16_t* weights) noexcept nogil:
    cdef int32_t total = 0
    cdef Py_ssize_t k
    for k in range(HIDDEN):
        total += units[k] * weights[k]
    return total


@cython.final
cdef class Model:
    """A lexicon and its weights. It checks their shapes, so no file can lead it out of bounds."""

    cdef RunTable lexicon
    cdef const int16_t[:, ::1] network, output
    cdef const int8_t[:, ::1] memory
    cdef Sums* own  # the own features of the first symbols, which are the known syllables
    cdef Py_ssize_t summed

    def __cinit__(self, *, keys, rows, network, output, memory):
        shapes = [network.shape[1:], output.shape, memory.shape]
        wanted = [(WINDOW * HIDDEN,), (SCORES, HIDDEN), (SHARED_ROWS + len(keys), WINDOW * SCORES)]
        if shapes != wanted or len(network) < max(SPELLING_ROWS, int(rows.max(initial=0)) + 1):
            raise ValueError("the weights do not fit the lexicon")
        self.lexicon = RunTable(keys, rows)
        self.memory = np.pad(memory, [(0, 0), (0, MEMORY_WIDTH - WINDOW * SCORES)])
        self.network, self.output = network.astype(np.int16), output.astype(np.int16)
        self.sum_syllables()

    def __dealloc__(self):
        free(self.own)

    cdef int sum_syllables(self) except -1:
        """Add up each known syllable's own features once: they are two features in three."""
        cdef Symbols symbols = Symbols(self.lexicon.table)
        cdef Features found
        cdef Py_ssize_t k
        while self.summed < symbols.known.size and not symbols.key(self.summed) & JOINED:
            self.summed += 1
        cdef Batch batch = Batch(tuple([symbols.spell(k) for k in range(self.summed)]))
        self.own = <Sums*>checked(calloc(self.summed + 1, sizeof(Sums)))
        for k in range(self.summed):
            if batch.read(k, symbols):
                found.in_network = found.in_memory = 0
                self.lexicon.add_own(&found, batch.text, batch.syllables)
                self.add_features(&found, self.own[k].network, self.own[k].memory)
        return 0

    cdef inline void add_features(
        self, const Features* found, int16_t* hidden, int16_t* recalled
    ) noexcept nogil:
        cdef Py_ssize_t k
        cdef Feature each
        for k in range(found.in_network):
            each = found.network[k]
            add_row(hidden + each.ahead * HIDDEN, &self.network[each.row, 0], NETWORK_WIDTH)
        for k in range(found.in_memory):
            add_row(recalled, &self.memory[found.memory[k], 0], MEMORY_WIDTH)

    cdef void gather(self, Batch batch, int16_t* hidden, int16_t* recalled) noexcept nogil:
        """Add up the features of a text. Both arrays begin half a window before it."""
        cdef Py_ssize_t at, count = batch.count
        cdef const Syllable* syllables = batch.syllables
        cdef Features found
        cdef const Sums* own
        memset(hidden, 0, (count + WINDOW) * HIDDEN * sizeof(int16_t))
        memset(recalled, 0, (count + WINDOW) * MEMORY_WIDTH * sizeof(int16_t))
        recalled += WINDOW // 2 * MEMORY_WIDTH
        for at in range(1, count):
            self.lexicon.table.expect(combine(JOINED, syllables[at - 1].whole, syllables[at].whole))
        for at in range(count):
            found.in_network = found.in_memory = 0
            self.lexicon.add_context(&found, syllables, at, count)
            if syllables[at].whole < self.summed:
                own = self.own + syllables[at].whole
                add_row(hidden, <const int16_t*>own.network, NETWORK_WIDTH)
                memcpy(recalled, own.memory, sizeof(own.memory))
            else:
                self.lexicon.add_own(&found, batch.text, syllables + at)
            self.add_features(&found, hidden, recalled)
            hidden, recalled = hidden + HIDDEN, recalled + MEMORY_WIDTH

    cdef void score(
        self, Batch batch, int16_t* hidden, int16_t* recalled, int32_t* scores
    ) noexcept nogil:
        """Fill `scores`. The other two arrays are scratch space, a window longer than the text."""
        cdef Py_ssize_t at, k, place, count = batch.count
        cdef int32_t memory
        self.gather(batch, hidden, recalled)
        hidden += WINDOW // 2 * HIDDEN
        for k in range(count * HIDDEN):
            hidden[k] = max(hidden[k], <int16_t>0)
        for at in range(count):
            for k in range(SCORES):
                memory = 0
                for place in range(WINDOW):
                    memory += recalled[(WINDOW - 1 - place) * MEMORY_WIDTH + place * SCORES + k]
                scores[k] = dot(hidden, &self.output[k, 0]) + NETWORK_SCALE * memory
            if batch.syllables[at].affix == NO_AFFIX:
                scores[<int>CUT] = NEVER
            if look_up(KINDS, batch.text[batch.syllables[at].end - 1]) == OTHER:  # not Tibetan
                scores[<int>BEGIN] = scores[<int>MIDDLE] = scores[<int>END] = NEVER
            hidden, recalled, scores = hidden + HIDDEN, recalled + MEMORY_WIDTH, scores + SCORES
