# From syllables to words: the longest match, the affix split and the dagdra merge.

cpdef enum Role:
    IN_TRIE = 1  # a word, or the first syllables of one
    WORD = 2
    AFFIXED = 4  # a word that splits into a host and an affix
    DAGDRA = 8  # a particle that joins the token before it


cdef struct Split:
    uint32_t host
    uint32_t affix


cdef struct Match:
    uint32_t word  # the first syllable alone if there is no word
    int32_t length  # in syllables
    int32_t walked  # how many syllables the trie followed
    bint found


cdef struct Token:
    uint32_t symbol
    Form form


@cython.final
cdef class Lexicon:
    """The dictionary as a trie. It checks its arrays, so no file can lead it out of bounds."""

    cdef Table table
    cdef uint8_t* roles
    cdef Split* splits
    cdef uint8_t[CODES] classes
    cdef uint8_t[CODES] marks

    def __cinit__(
        self,
        const uint64_t[::1] keys not None,
        const uint32_t[:, ::1] entries not None,
        const uint8_t[::1] classes not None,
        const uint8_t[::1] marks not None,
    ):
        cdef Py_ssize_t k, count = keys.shape[0]
        if (entries.shape[0], entries.shape[1]) != (count, 3):
            raise ValueError("the lexicon needs a role, a host and an affix for each key")
        if classes.shape[0] != CODES or marks.shape[0] != CODES:
            raise ValueError(f"the lexicon needs classes and marks for {CODES} code points")
        for k in range(CODES):
            if classes[k] >= CLASSES or classes[k] == LETTER and k >> 8 != 0x0F:
                raise ValueError(f"the lexicon has no valid class for U+{k:04X}")
            self.classes[k], self.marks[k] = classes[k], marks[k]
        self.table = Table(count)
        self.roles = <uint8_t*>checked(calloc(count + 1, 1))
        self.splits = <Split*>checked(calloc(count + 1, sizeof(Split)))
        for k in range(count):
            if not self.is_next_key(keys[k]) or max(entries[k, 1], entries[k, 2]) >= count:
                raise ValueError(f"entry {k} of the lexicon is damaged")
            self.table.add(keys[k])
            self.roles[k], self.splits[k] = entries[k, 0], Split(entries[k, 1], entries[k, 2])

    def __dealloc__(self):
        free(self.roles)
        free(self.splits)

    cdef bint is_next_key(self, uint64_t key) noexcept:
        """Whether a key is new and is made of earlier ones, so that spelling it ends."""
        if key == 0 or self.table.find(key) != NO_SYMBOL:
            return False
        if not key & (LONGER | JOINED):
            return True
        if left_of(key) >= self.table.size:
            return False
        if key & LONGER:
            return right_of(key) <= 0x10FFFF
        return right_of(key) < self.table.size and not self.table.keys[right_of(key)] & JOINED

    cdef inline uint32_t role(self, uint32_t symbol) noexcept nogil:
        # The role after the last is blank, and stands for every unknown symbol.
        return self.roles[min(symbol, self.table.size)]

    cdef inline Match longest(self, const uint32_t* syllables) noexcept nogil:
        """The longest word that starts here. NO_SYMBOL ends the syllables."""
        cdef uint32_t following, node = syllables[0]
        cdef Match match = Match(node, 1, 0, False)
        while self.role(node) & IN_TRIE:
            match.walked += 1
            if self.roles[node] & WORD:
                match.word, match.length, match.found = node, match.walked, True
            following = syllables[match.walked]
            if following == NO_SYMBOL:
                break
            node = self.table.find(combine(JOINED, node, following))
        return match


@cython.final
cdef class Line:
    """The tokens of one text as they are found, and the scratch space for finding them."""

    cdef Lexicon lexicon
    cdef Symbols symbols
    cdef Form word_form, affix_form
    cdef uint32_t* syllables
    cdef Token* tokens
    cdef Py_ssize_t count
    cdef bint takes_dagdra  # whether the last token is Tibetan text that has not taken one

    def __cinit__(self, Lexicon lexicon not None, bint strict, Py_ssize_t longest):
        self.lexicon, self.symbols = lexicon, Symbols(lexicon.table)
        self.word_form = BARE if strict else WITH_TSEK
        self.affix_form = MARKED if strict else WITH_TSEK
        # A text has no more syllables than code points, and each gives at most two tokens.
        self.syllables = <uint32_t*>checked(malloc((longest + 1) * sizeof(uint32_t)))
        self.tokens = <Token*>checked(malloc(2 * (longest + 1) * sizeof(Token)))

    def __dealloc__(self):
        free(self.syllables)
        free(self.tokens)

    cdef inline void begin(self, Py_ssize_t syllables) noexcept nogil:
        """Prepare to match this many syllables."""
        cdef Py_ssize_t k
        self.syllables[syllables] = NO_SYMBOL
        self.count, self.takes_dagdra = 0, False
        for k in range(1, syllables):
            self.lexicon.table.expect(combine(JOINED, self.syllables[k - 1], self.syllables[k]))

    cdef inline void add_other(self, uint32_t symbol, Form form) noexcept nogil:
        """Add a token that merges with nothing."""
        self.tokens[self.count] = Token(symbol, form)
        self.count += 1
        self.takes_dagdra = False

    cdef inline int add_text(self, uint32_t symbol, Form form) except -1 nogil:
        cdef Token* last
        if self.takes_dagdra & (self.lexicon.role(symbol) & DAGDRA != 0):
            last = &self.tokens[self.count - 1]
            last.symbol = self.symbols.join(last.symbol, symbol)
            self.takes_dagdra = False
        else:
            self.add_other(symbol, form)
            self.takes_dagdra = True
        return 0

    cdef inline int add_split(self, uint32_t host, uint32_t affix) except -1 nogil:
        self.add_text(host, BARE)
        return self.add_text(affix, self.affix_form)

    cdef inline int add_word(self, uint32_t word) except -1 nogil:
        if self.lexicon.role(word) & AFFIXED:
            return self.add_split(self.lexicon.splits[word].host, self.lexicon.splits[word].affix)
        return self.add_text(word, self.word_form)
