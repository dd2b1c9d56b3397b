# Where the tokens of botok 1.1.7 depart from a plain longest match over its chunks.

cdef int published_words(
    Line line, Chunker chunker, const uint32_t* codes, Py_ssize_t size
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
            # Punctuation, numerals and foreign text all print as the same empty string.
            line.add_other(0, BLANK)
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
        and line.tokens[0].form == BLANK
        and line.tokens[1].form != BLANK
        and line.lexicon.role(line.tokens[1].symbol) & DAGDRA
    )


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
