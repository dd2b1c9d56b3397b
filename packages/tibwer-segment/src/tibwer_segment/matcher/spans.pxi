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
    """One chunk, whose letters are those of the plain syllables."""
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
    cdef bint blank
    for k in range(line.count):
        # An empty token takes all of the next chunk that is no syllable.
        blank, start = line.tokens[k].form == BLANK, -1
        wanted = chunker.size if blank else count_letters(line.symbols, line.tokens[k].symbol)
        while wanted and chunk < end:
            if at < chunk.start + chunk.length and blank == (chunk.kind != SYLLABLE):
                if not is_blank(chunker.classes[at]):
                    start, stop, wanted = at if start < 0 else start, at + 1, wanted - 1
                at += 1
            else:
                if blank and chunk.kind != SYLLABLE:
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
