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

    cdef Lexicon lexicon
    cdef const int16_t[:, ::1] network, output
    cdef const int8_t[:, ::1] memory
    cdef Sums* own  # the own features of the first symbols, which are the known syllables
    cdef Py_ssize_t summed

    def __cinit__(self, *, keys, rows, network, output, memory):
        shapes = [network.shape[1:], output.shape, memory.shape]
        wanted = [(WINDOW * HIDDEN,), (SCORES, HIDDEN), (SHARED_ROWS + len(keys), WINDOW * SCORES)]
        if shapes != wanted or len(network) < max(SPELLING_ROWS, int(rows.max(initial=0)) + 1):
            raise ValueError("the weights do not fit the lexicon")
        self.lexicon = Lexicon(keys, rows)
        self.memory = np.pad(memory, [(0, 0), (0, MEMORY_WIDTH - WINDOW * SCORES)])
        self.network, self.output = network.astype(np.int16), output.astype(np.int16)
        self.sum_syllables()

    def __dealloc__(self):
        free(self.own)

    cdef int sum_syllables(self) except -1:
        """Two features in three depend on the syllable alone, so they are added up once."""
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
            if kind_of(batch.text[batch.syllables[at].end - 1]) == OTHER:  # a numeral, or foreign
                scores[<int>BEGIN] = scores[<int>MIDDLE] = scores[<int>END] = NEVER
            hidden, recalled, scores = hidden + HIDDEN, recalled + MEMORY_WIDTH, scores + SCORES
