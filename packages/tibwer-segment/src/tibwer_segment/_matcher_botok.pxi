# How botok 1.1.7 cuts a text into chunks. Chunks can overlap, leave gaps and run past the end.
# Published word error rates depend on all of that, so none of it may be mended here.

cdef enum Kind:
    TIBETAN_RUN
    PUNCTUATION_RUN
    DIGIT_RUN
    SYMBOL_RUN
    LATIN_RUN
    CJK_RUN
    FOREIGN_RUN
    SYLLABLE


cdef struct Chunk:
    Kind kind
    int32_t start
    int32_t length
    uint64_t key  # of a syllable's letters if already known, else 0


cdef Kind first_kind(int before, int this) noexcept:
    if this == TSEK and before in (SYMBOL, DIGIT, OTHER, PUNCTUATION, TSEK, SPACE):
        return PUNCTUATION_RUN
    if this in (PUNCTUATION, SPACE):
        return PUNCTUATION_RUN
    if this in (SYMBOL, PRECOMPOSED):
        return SYMBOL_RUN
    if this in (LATIN, CJK, OTHER):
        return FOREIGN_RUN
    return DIGIT_RUN if this == DIGIT else TIBETAN_RUN


cdef uint8_t[16 * 16] FIRST_KINDS
for _pair in range(16 * 16):
    FIRST_KINDS[<int>_pair] = first_kind(_pair // 16, _pair % 16)


cdef inline Kind foreign_kind(uint8_t this) noexcept nogil:
    return CJK_RUN if this in (CJK, SPACE) else LATIN_RUN if this == LATIN else FOREIGN_RUN


cdef inline bint is_blank(uint8_t this) noexcept nogil:
    return this in (TSEK, SPACE)


cdef inline bint ends_syllable(uint8_t this) noexcept nogil:
    return this in (TSEK, VISARGA)


@cython.final
cdef class Chunker:
    cdef const uint32_t* codes
    cdef int32_t size
    cdef uint8_t* classes  # of each code point of the text
    cdef Chunk* runs
    cdef Chunk* chunks
    cdef Py_ssize_t count
    cdef uint32_t* letters  # scratch space for one syllable

    def __cinit__(self, Py_ssize_t longest):
        # Every run and every chunk starts at a code point of its own.
        self.runs = <Chunk*>checked(malloc((longest + 1) * (2 * sizeof(Chunk) + 5)))
        self.chunks = self.runs + longest + 1
        self.letters = <uint32_t*>(self.chunks + longest + 1)
        self.classes = <uint8_t*>(self.letters + longest + 1)

    def __dealloc__(self):
        free(self.runs)

    cdef bint cut(self, const uint32_t* codes, int32_t size, const uint8_t* table) noexcept nogil:
        """Cut a text into `chunks`. False if botok raises."""
        cdef Py_ssize_t k, runs
        cdef Chunk run
        self.codes, self.size, self.count = codes, size, 0
        runs = self.absorb(self.runs, self.find_runs(table))
        for k in range(runs):
            run = self.runs[k]
            if run.kind == TIBETAN_RUN:
                self.cut_syllables(run.start, run.start + run.length)
            elif run.kind == FOREIGN_RUN:
                self.cut_foreign(run.start, run.start + run.length)
            else:
                self.add(run.kind, run.start, run.start + run.length)
        self.count = self.absorb(self.chunks, self.count)
        return runs >= 0 and self.count >= 0

    cdef inline void add(self, Kind kind, int32_t start, int32_t stop) noexcept nogil:
        self.chunks[self.count] = Chunk(kind, start, stop - start, 0)
        self.count += 1

    cdef Py_ssize_t find_runs(self, const uint8_t* table) noexcept nogil:
        """Find the runs of one kind of character. -1 if botok does not know a character."""
        cdef const uint32_t* codes = self.codes
        cdef uint8_t* classes = self.classes
        cdef Chunk* runs = self.runs
        cdef Py_ssize_t k, count = 0
        cdef unsigned this, kind, before = LETTER, last_kind = SYLLABLE, seen = 0
        for k in range(self.size):
            classes[k] = this = look_up(table, codes[k])
            kind = FIRST_KINDS[16 * before + this]
            if kind != last_kind:
                runs[count] = Chunk(<Kind>kind, k, 0, 0)
                count += 1
            seen |= this == UNASSIGNED
            before, last_kind = this, kind
        classes[self.size], runs[count].start = OTHER, self.size
        for k in range(count):
            runs[k].length = runs[k + 1].start - runs[k].start
        return -1 if seen else count

    cdef inline bint all_blank(self, const Chunk* chunk) noexcept nogil:
        # The OTHER after the last class stops this within bounds.
        cdef int32_t k = chunk.start
        while k < chunk.start + chunk.length and is_blank(self.classes[k]):
            k += 1
        return k == chunk.start + chunk.length

    cdef Py_ssize_t absorb(self, Chunk* chunks, Py_ssize_t count) noexcept nogil:
        """Join blank chunks to a neighbour, and fuse those of a kind. -1 if botok raises."""
        cdef Py_ssize_t k, first = 0
        cdef Chunk* last = chunks
        cdef Chunk* this
        if count <= 0:
            return count
        while first + 1 < count and self.all_blank(last):
            first += 1
            this = &chunks[first]
            # An end offset taken for a length: too long unless the chunk starts the text.
            last[0] = Chunk(this.kind, last.start, this.start + this.length, 0)
        for k in range(first + 1, count):
            this = &chunks[k]
            if not this.key and (this.kind == last.kind != SYLLABLE or self.all_blank(this)):
                # Lengths add up, whatever gap or overlap lies between the two.
                last.length += this.length
                last.key = 0
                if last.start + last.length > self.size:
                    return -1
            else:
                last += 1
                last[0] = this[0]
        return -1 if chunks.start + chunks.length > self.size else last - chunks + 1

    cdef void cut_syllables(self, int32_t k, int32_t stop) noexcept nogil:
        """Cut a run into syllables, each with its tseks and visargas. Leading ones are lost."""
        cdef const uint32_t* codes = self.codes
        cdef const uint8_t* classes = self.classes
        cdef int32_t start = k
        cdef uint64_t key
        while k < stop and ends_syllable(classes[k]):
            k += 1
        if k == stop:
            self.add(TIBETAN_RUN, start, stop)
        while k < stop:
            start, key = k, EMPTY_KEY
            while classes[k] == LETTER:
                key = pack(key, codes[k])
                k += 1
            if k < stop and classes[k] == TSEK and classes[k + 1] == LETTER:
                # The usual case, which needs no second look.
                k += 1
                self.add(SYLLABLE, start, k)
                self.chunks[self.count - 1].key = key if k - start <= MOST_PACKED + 1 else 0
                continue
            k = min(k, stop)
            while k < stop and not ends_syllable(classes[k]):
                k += 1
            while k < stop and ends_syllable(classes[k]):
                k += 1
            self.cut_at_spaces(start, k)

    cdef inline int32_t skip(self, int32_t k, int32_t stop, bint spaces) noexcept nogil:
        while k < stop and (self.classes[k] == SPACE) == spaces:
            k += 1
        return k

    cdef inline bint drops_shad(self, int32_t start, int32_t stop) noexcept nogil:
        """Whether these letters end in ཀ, ག or ཤ, after which a space stands for a shad."""
        if stop - start > 1 and self.codes[stop - 1] == 0x0F72:
            stop -= 1
        return self.codes[stop - 1] in (0x0F40, 0x0F42, 0x0F64)

    cdef void cut_at_spaces(self, int32_t first, int32_t stop) noexcept nogil:
        """Cut a syllable at spaces that stand for a shad. Others can lose or repeat letters."""
        cdef Py_ssize_t before = self.count
        cdef int32_t end, following, start = self.skip(first, stop, True)
        cdef bint taken = False
        if start > first:
            self.add(SYLLABLE, first, start)
        while start < stop:
            end = self.skip(start, stop, False)
            following = self.skip(end, stop, True)
            if following == stop:
                if not taken:
                    self.add(SYLLABLE, start, end)
                if end < stop:
                    self.add(SYLLABLE, end, stop)
            elif self.drops_shad(start, end):
                self.add(SYLLABLE, start, following)
                taken = False
            else:
                if not taken:
                    self.add(SYLLABLE, start, self.skip(following, stop, False))
                taken = True
            start = following
        if self.count == before + 1:
            self.chunks[before].length = stop - first

    cdef void cut_foreign(self, int32_t start, int32_t stop) noexcept nogil:
        cdef int32_t k
        cdef Kind kind
        for k in range(start + 1, stop + 1):
            kind = foreign_kind(self.classes[start])
            if k == stop or foreign_kind(self.classes[k]) != kind:
                self.add(kind, start, k)
                start = k

    cdef inline Py_ssize_t gather(self, int32_t start, int32_t stop) noexcept nogil:
        """Copy all but tseks and spaces to `letters`, and return how many that is."""
        cdef Py_ssize_t k, count = 0
        for k in range(start, stop):
            self.letters[count] = self.codes[k]
            count += not is_blank(self.classes[k])
        return count


# Where the tokens of botok 1.1.7 depart from a plain longest match over its chunks.

cdef int botok_words(
    Line line, Chunker chunker, const uint32_t* codes, Py_ssize_t size, bint published
) except -1 nogil:
    """Fill `line` with botok's tokens. Returns 0 if botok raises."""
    cdef const uint8_t* marks = line.lexicon.marks
    while size and look_up(marks, codes[size - 1]) & WHITESPACE:
        size -= 1
    while size and look_up(marks, codes[0]) & WHITESPACE:
        codes, size = codes + 1, size - 1
    if not chunker.cut(codes, size, line.lexicon.classes):
        return 0

    cdef bint tiled = read_chunks(line, chunker)
    cdef Py_ssize_t at = 0, count = chunker.count
    cdef Match match
    while at < count:
        if line.syllables[at] == NO_SYMBOL:
            if published:  # punctuation, numerals and foreign text are all the empty string
                line.add_other(0, BLANK)
            else:
                add_foreign(line, chunker, chunker.chunks[at])
            at += 1
            continue
        match = line.lexicon.longest(line.syllables + at)
        if tiled or match.length == 1:
            line.add_word(match.word)
        elif not add_ragged_word(line, chunker, chunker.chunks + at, match):
            return 0
        at += match.length if match.found else skipped(line, at, count, match)

    # With exactly two tokens botok merges a dagdra without asking what it follows.
    return not (
        line.count == 2
        and line.tokens[0].form < BARE
        and line.tokens[1].form >= BARE
        and line.lexicon.role(line.tokens[1].symbol) & DAGDRA
    )


cdef int add_foreign(Line line, Chunker chunker, Chunk chunk) except -1 nogil:
    """Add a chunk's runs of FOREIGN characters as one token, with a space between two runs."""
    cdef Py_ssize_t k, count = 0, after = 0
    for k in range(chunk.start, chunk.start + chunk.length):
        if look_up(line.lexicon.marks, chunker.codes[k]) & FOREIGN:
            if count and k > after:
                chunker.letters[count], count = 0x20, count + 1
            chunker.letters[count], count, after = chunker.codes[k], count + 1, k + 1
    if count:
        line.add_other(line.symbols.syllable(chunker.letters, count), VERBATIM)
    else:
        line.add_other(0, BLANK)
    return 0


cdef int read_chunks(Line line, Chunker chunker) except -1 nogil:
    """Fill `line.syllables`. Returns whether each chunk starts where the one before ends."""
    cdef Py_ssize_t k, length
    cdef const Chunk* chunk
    cdef int32_t stop = chunker.chunks.start if chunker.count else 0
    cdef bint tiled = True
    for k in range(chunker.count):
        line.lexicon.table.expect(chunker.chunks[k].key)
    for k in range(chunker.count):
        chunk = &chunker.chunks[k]
        tiled &= chunk.start == stop
        stop = chunk.start + chunk.length
        if chunk.key:
            line.syllables[k] = line.symbols.number(chunk.key)
        elif chunk.kind == SYLLABLE:
            length = chunker.gather(chunk.start, stop)
            line.syllables[k] = line.symbols.syllable(chunker.letters, length)
        else:
            line.syllables[k] = NO_SYMBOL
    line.begin(chunker.count)
    return tiled


cdef inline Py_ssize_t skipped(
    Line line, Py_ssize_t at, Py_ssize_t count, Match match
) noexcept nogil:
    """How many chunks botok moves on after finding no word. All but the first are lost."""
    if at + match.walked == count:
        return match.walked
    cdef uint32_t following = line.syllables[at + 1]
    if match.walked == 1 and following != NO_SYMBOL and line.symbols.key(following) == EMPTY_KEY:
        return 2
    return 1


cdef int add_ragged_word(
    Line line, Chunker chunker, const Chunk* chunks, Match match
) except -1 nogil:
    """Add a word whose chunks may overlap or leave gaps. Returns 0 if botok raises."""
    cdef const Chunk* last = chunks + match.length - 1
    cdef int64_t stop = chunks.start
    cdef Py_ssize_t k
    # botok reads the letters from a slice as long as the chunks together.
    for k in range(match.length):
        stop += chunks[k].length
    if stop > chunker.size or chunker.gather(stop, last.start + last.length):
        return 0
    if not line.lexicon.role(match.word) & AFFIXED:
        line.add_word(match.word)
        return 1

    # It splits at a position in the text, which cuts every chunk that reaches over it.
    cdef uint64_t affix = line.symbols.key(line.lexicon.splits[match.word].affix)
    cdef int32_t cut = last.start + last.length
    while affix > EMPTY_KEY and cut > last.start:
        cut -= 1
        if not is_blank(chunker.classes[cut]):
            affix >>= 8
    cdef uint32_t host = word_between(line, chunker, chunks, match.length, 0, cut)
    cdef uint32_t rest = word_between(line, chunker, chunks, match.length, cut, chunker.size)
    if host == NO_SYMBOL or rest == NO_SYMBOL:
        return 0
    line.add_split(host, rest)
    return 1


cdef int32_t word_between(
    Line line, Chunker chunker, const Chunk* chunks, Py_ssize_t count, int32_t start, int32_t stop
) except -1 nogil:
    cdef uint32_t word = NO_SYMBOL
    cdef Py_ssize_t k, length
    for k in range(count):
        length = chunker.gather(
            max(chunks[k].start, start), min(chunks[k].start + chunks[k].length, stop)
        )
        if length:
            word = line.symbols.join(word, line.symbols.syllable(chunker.letters, length))
    return word
