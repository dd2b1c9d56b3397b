"""The dictionary matcher: from texts to numbered words, with no Python object per word."""

include "_symbols.pxi"
include "_matcher_botok.pxi"


cpdef enum Class:  # botok's categories, as far as they change a token
    LETTER
    VISARGA
    TSEK
    SPACE
    PUNCTUATION
    DIGIT
    SYMBOL
    PRECOMPOSED
    LATIN
    CJK
    OTHER
    UNASSIGNED

cpdef enum Mark:  # what tibwer's own rules say
    WHITESPACE = 1
    DELIMITER = 2
    FOREIGN = 4
    INVISIBLE = 8

cdef enum:
    CLASSES = 12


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
        """Find the longest word that starts here. NO_SYMBOL ends the syllables."""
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


# Strict words: the matcher run over the syllables of `tibwer.syllable_segment`.

cdef Py_ssize_t read_syllables(Line line, const uint32_t* codes, Py_ssize_t size) except -1 nogil:
    """Fill `line.syllables`, and return how many there are."""
    cdef const uint8_t* marks = line.lexicon.marks
    cdef Py_ssize_t start, k = 0, count = 0
    while k < size:
        start = k
        while k < size and not look_up(marks, codes[k]) & DELIMITER:
            k += 1
        if k > start:
            line.syllables[count] = line.symbols.syllable(codes + start, k - start)
            count += 1
        k += 1
    line.begin(count)
    return count


cdef bint is_tibetan(Line line, uint32_t syllable) noexcept nogil:
    """Whether a syllable ends in a Tibetan letter, rather than a digit or foreign text."""
    cdef uint64_t key = line.symbols.key(syllable)
    cdef uint32_t last = right_of(key) if key & LONGER else 0x0F00 | key & 0xFF
    return look_up(line.lexicon.classes, last) in (LETTER, VISARGA, PRECOMPOSED)


cdef int strict_words(Line line, const uint32_t* codes, Py_ssize_t size) except -1 nogil:
    cdef Py_ssize_t at = 0, count = read_syllables(line, codes, size)
    cdef Match match
    while at < count:
        match = line.lexicon.longest(line.syllables + at)
        if match.found or is_tibetan(line, match.word):
            line.add_word(match.word)
        else:
            line.add_other(match.word, BARE)
        at += match.length
    return 0


cdef int plain_syllables(Line line, const uint32_t* codes, Py_ssize_t size) except -1 nogil:
    """Fill `line` with plain syllables, for a text on which botok raises."""
    cdef Py_ssize_t at
    for at in range(read_syllables(line, codes, size)):
        line.add_other(line.syllables[at], BARE)
    return 0


# Where tokens stand. A pass of its own, so that counting edits pays nothing for it: the tokens take
# the letters of the chunks in turn, each as many as it has.

cdef Py_ssize_t count_letters(Symbols symbols, uint32_t symbol) noexcept nogil:
    cdef uint64_t key = symbols.key(symbol)
    cdef Py_ssize_t count = 0
    while key & (LONGER | JOINED):
        count += 1 if key & LONGER else count_letters(symbols, right_of(key))
        key = symbols.key(left_of(key))
    while key > EMPTY_KEY:
        count, key = count + 1, key >> 8
    return count


cdef void take_whole(
    Chunker chunker, const uint32_t* codes, int32_t size, const uint8_t* marks
) noexcept nogil:
    """Make the whole text one chunk, whose letters are those of its plain syllables."""
    cdef Py_ssize_t k
    chunker.codes, chunker.size, chunker.count = codes, size, 0
    chunker.add(SYLLABLE, 0, size)
    for k in range(size):
        chunker.classes[k] = SPACE if look_up(marks, codes[k]) & DELIMITER else LETTER


cdef void place_tokens(
    Line line, Chunker chunker, const uint32_t* codes, int64_t[:, ::1] spans, Py_ssize_t row
) noexcept nogil:
    """Write the spans of the line's tokens, from this row on."""
    cdef const Chunk* chunk = chunker.chunks
    cdef const Chunk* end = chunk + chunker.count
    cdef Py_ssize_t k, wanted, start, stop = 0, at = chunk.start if chunker.count else 0
    cdef Py_ssize_t stripped = chunker.codes - codes
    cdef bint other
    for k in range(line.count):
        # A token that is no Tibetan word takes all of the next chunk that is no syllable.
        other, start = line.tokens[k].form < BARE, -1
        wanted = chunker.size if other else count_letters(line.symbols, line.tokens[k].symbol)
        while wanted and chunk < end:
            if at < chunk.start + chunk.length and other == (chunk.kind != SYLLABLE):
                if not is_blank(chunker.classes[at]):
                    start, stop, wanted = at if start < 0 else start, at + 1, wanted - 1
                at += 1
            else:
                if other and chunk.kind != SYLLABLE:
                    wanted = 0
                    if start < 0:  # nothing but tseks
                        start, stop = chunk.start, at
                chunk += 1
                at = chunk.start if chunk < end else at
        if start < 0:
            start = stop
        elif line.tokens[k].form >= WITH_TSEK and stop < chunker.size:
            stop += look_up(line.lexicon.classes, chunker.codes[stop]) == TSEK
        spans[row + k, 0], spans[row + k, 1] = stripped + start, stripped + stop

    # botok's chunks can overlap. What two tokens share goes to the later.
    stop = stripped + chunker.size
    for k in range(row + line.count - 1, row - 1, -1):
        spans[k, 1] = min(spans[k, 1], stop)
        spans[k, 0] = stop = min(spans[k, 0], spans[k, 1])


def find_words(Lexicon lexicon not None, tuple texts not None, mode, int64_t[:, ::1] spans=None):
    """Cut texts into words, in the mode "default", "published" or "strict".

    Returns the words' numbers, each text's offset among them, a `Vocabulary`, and which texts botok
    raises on. `spans`, if given, gets a row for each word: its start and end in its own text.
    """
    cdef bint strict = mode == "strict", published = mode == "published"
    cdef bint placing = spans is not None
    code_array, offset_array, longest = code_points(texts)
    cdef uint32_t[::1] codes = code_array
    cdef int64_t[::1] offsets = offset_array
    cdef Py_ssize_t t, k, length, count = len(texts), total = offsets[count]
    number_array, failed_array = np.empty(2 * total, np.uint32), np.zeros(count, np.uint8)
    cdef uint32_t[::1] numbers = number_array
    cdef uint8_t[::1] failed = failed_array
    cdef Line line = Line(lexicon, strict, longest)
    cdef Chunker chunker = Chunker(0 if strict and not placing else longest)
    cdef Vocabulary vocabulary = Vocabulary(line.symbols, min(total // 4, 8192))
    cdef Py_ssize_t start = 0, found = 0
    with nogil:
        for k in range(0 if strict or published else total):
            if look_up(lexicon.marks, codes[k]) & INVISIBLE:
                codes[k] = 0x20
        for t in range(count):
            length = offsets[t + 1] - start
            if strict:
                strict_words(line, &codes[start], length)
            elif not botok_words(line, chunker, &codes[start], length, published):
                failed[t] = True
                plain_syllables(line, &codes[start], length)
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
    return number_array[:found], offset_array, vocabulary, failed_array.view(bool)
