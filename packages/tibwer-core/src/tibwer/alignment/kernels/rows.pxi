# Rows of the table, of which only the columns that a best path may cross are kept.
# A kept value is never too low, and is exact on a best path, so pruning cannot change a tie.

cdef enum:
    MAX_DEPTH = 64  # of choices within choices
    MAX_ROWS = 512  # in use at once: a few for each level of nesting and of halving
    WORDS = 4  # of 64 steps each, in one bit-parallel sweep
    CELLS_PER_POLL = 8_000_000

cdef int64_t FAR = <int64_t>1 << 61


cdef struct Row:
    int64_t* memory
    Py_ssize_t size
    Py_ssize_t base  # the column of memory[0]
    Py_ssize_t lo, hi  # the columns kept: none if hi < lo


cdef struct Text:  # a pair, read forwards or backwards
    uint32_t* ref
    uint32_t* hyp
    int64_t* fewest  # the fewest predicted units that the steps from here on take at no gap's cost
    int64_t* most
    int32_t* ends  # for a step that opens a branch, the step that ends it


cdef struct Goal:  # where a sweep is going, and the least that the rest can cost from there
    Py_ssize_t step, last_column
    int64_t least, least_rising, least_falling  # of cost, cost + gap * column, cost - gap * column
    int64_t bound


cdef struct Work:
    Row rows[MAX_ROWS]
    Row spare
    Text forwards, backwards
    Py_ssize_t m, n
    Py_ssize_t reach  # more insertions than the bound can pay for
    int64_t substitution, gap, omission, nothing
    int64_t slack  # the most that rounding can move a cost
    bint bit_parallel, deletion_first, single
    const uint32_t* letters  # the spellings of the units, or NULL if likeness does not count
    const int64_t* spellings
    uint64_t* matches  # WORDS words for each unit, all zero between uses
    int32_t* moves  # the next free one: they are written from the last to the first
    uint8_t* taken
    Py_ssize_t cells  # since the last look for Ctrl-C


cdef inline int64_t at(const Row* row, Py_ssize_t j) noexcept nogil:
    return row.memory[j - row.base] if row.lo <= j <= row.hi else FAR


cdef inline int64_t* begin(Work* work, Py_ssize_t lo, Py_ssize_t hi) except NULL nogil:
    """Room in the spare row for the columns `lo` to `hi`. `finish` puts it to use."""
    cdef Row* row = &work.spare
    if row.size <= hi - lo + 1:
        free(row.memory)
        row.memory, row.size = NULL, 0
        row.memory = <int64_t*>checked(malloc(16 * (hi - lo + 32)))
        row.size = 2 * (hi - lo + 32)
    row.base = row.lo = lo
    return row.memory


cdef inline int finish(Work* work, Row* row, Py_ssize_t hi) except -1 nogil:
    work.spare.hi = hi
    row[0], work.spare = work.spare, row[0]
    work.cells += hi - row.lo + 16
    if work.cells >= CELLS_PER_POLL:
        work.cells = 0
        with gil:
            PyErr_CheckSignals()
    return 0


cdef inline bint alive(
    const Work* work, const Text* text, const Goal* goal, Py_ssize_t i, Py_ssize_t j, int64_t cost
) noexcept nogil:
    """Whether a path within the bound can cross a cell: a difference in length costs gaps."""
    cdef int64_t fewest = text.fewest[i] - text.fewest[goal.step]
    cdef int64_t most = min(text.most[i] - text.most[goal.step], work.n)
    return j <= goal.last_column and cost + max(
        goal.least,
        goal.least_rising - work.gap * (j + most),
        goal.least_falling + work.gap * (j + fewest),
    ) <= goal.bound + work.slack


cdef inline void trim(
    const Work* work, const Text* text, const Goal* goal, Py_ssize_t i, Row* row
) noexcept nogil:
    while row.lo <= row.hi and not alive(work, text, goal, i, row.hi, at(row, row.hi)):
        row.hi -= 1
    while row.lo <= row.hi and not alive(work, text, goal, i, row.lo, at(row, row.lo)):
        row.lo += 1


cdef int copy(Work* work, const Row* source, Row* row) except -1 nogil:
    cdef int64_t* cells = begin(work, source.lo, source.hi)
    if source.lo <= source.hi:
        memcpy(cells, source.memory + source.lo - source.base, 8 * (source.hi - source.lo + 1))
    return finish(work, row, source.hi)


cdef int merge(Work* work, const Row* other, Row* row) except -1 nogil:
    """Keep the lower of two rows in each column."""
    if other.hi < other.lo:
        return 0
    if row.hi < row.lo:
        return copy(work, other, row)
    cdef Py_ssize_t k, lo = min(row.lo, other.lo), hi = max(row.hi, other.hi)
    cdef int64_t* cells = begin(work, lo, hi)
    for k in range(hi - lo + 1):
        cells[k] = min(at(row, lo + k), at(other, lo + k))
    if work.bit_parallel:  # which needs neighbours to differ by at most one, as true values do
        for k in range(hi - lo):
            cells[k + 1] = min(cells[k + 1], cells[k] + 1)
        for k in range(hi - lo, 0, -1):
            cells[k - 1] = min(cells[k - 1], cells[k] + 1)
    return finish(work, row, hi)


cdef inline int64_t rounded(const Work* work, int64_t cost) noexcept nogil:
    return <int64_t><float>cost if work.single else cost


cdef inline int64_t gap_price(const Work* work, uint32_t unit) noexcept nogil:
    return work.gap + (work.spellings[unit + 1] - work.spellings[unit] if work.letters else 0)


cdef inline int64_t down_price(const Work* work, uint32_t step) noexcept nogil:
    if step < OPTIONAL:
        return gap_price(work, step)
    return work.omission if step < OPEN else work.nothing if step == NOTHING else 0


cdef int64_t unlikeness(const Work* work, uint32_t old, uint32_t new) noexcept nogil:
    """The edit distance between the spellings of two units."""
    cdef int64_t row[LONGEST_SPELLING + 1]
    cdef const uint32_t* letters = work.letters + work.spellings[new]
    cdef int64_t i, j, corner, width = work.spellings[new + 1] - work.spellings[new]
    for j in range(width + 1):
        row[j] = j
    for i in range(work.spellings[old], work.spellings[old + 1]):
        corner, row[0] = row[0], row[0] + 1
        for j in range(width):
            corner += work.letters[i] != letters[j]
            corner, row[j + 1] = row[j + 1], min(corner, row[j] + 1, row[j + 1] + 1)
    return row[width]


cdef inline int64_t across(
    const Work* work, uint32_t step, uint32_t new, int64_t corner, int64_t to_beat
) noexcept nogil:
    """The cost by the diagonal, or anything over `to_beat` if it is more."""
    if step >= OPEN:
        return FAR
    cdef uint32_t old = step % OPTIONAL
    corner += work.substitution * (old != new)
    if work.letters and old != new and corner <= to_beat:
        return corner + unlikeness(work, old, new)
    return corner


cdef int sweep_step(
    Work* work, const Text* text, const Goal* goal, Py_ssize_t i, Row* row
) except -1 nogil:
    cdef uint32_t step = text.ref[i]
    cdef int64_t cost, down = down_price(work, step)
    cdef Py_ssize_t j = row.lo
    cdef Py_ssize_t sure = row.hi  # beyond this column, a dead cell has only dead ones after it
    if step == WILDCARD:
        sure = max(sure, goal.last_column - text.fewest[i] + text.fewest[goal.step])
    cdef Py_ssize_t hi = work.n if step == WILDCARD else sure + 1 + work.reach
    cdef int64_t* cells = begin(work, j, min(hi, goal.last_column))
    cost = cells[0] = rounded(work, at(row, j) + down)
    while j < goal.last_column and (j <= sure or alive(work, text, goal, i + 1, j, cost)):
        cost += 0 if step == WILDCARD else gap_price(work, text.hyp[j])
        cost = min(cost, at(row, j + 1) + down)
        cost = rounded(work, min(cost, across(work, step, text.hyp[j], at(row, j), cost)))
        j += 1
        cells[j - row.lo] = cost
    return finish(work, row, j)


cdef inline void sweep_words(
    const uint64_t* matches, const uint32_t* hyp, const Row* row, Py_ssize_t hi, int64_t* cells,
    int words, int last,
) noexcept nogil:
    """Myers' algorithm (1999), down `words` words of steps and along the columns of the row."""
    cdef uint64_t vp[WORDS]
    cdef uint64_t vn[WORDS]
    cdef uint64_t eq, xv, xh, hp, hn, rise, fall
    cdef const int64_t* above = row.memory + row.lo - row.base
    cdef Py_ssize_t j, kept = row.hi - row.lo
    cdef int64_t slope, cost = cells[0]
    cdef int w
    for w in range(words):
        vp[w], vn[w] = ~<uint64_t>0, 0
    for j in range(hi - row.lo):
        slope = above[j + 1] - above[j] if j < kept else 1
        rise, fall = slope > 0, slope < 0
        for w in range(words):
            eq = matches[WORDS * <size_t>hyp[j] + w]
            xv = eq | vn[w]
            eq |= fall
            xh = (((eq & vp[w]) + vp[w]) ^ vp[w]) | eq
            hp, hn = vn[w] | ~(xh | vp[w]), vp[w] & xh
            hp, hn, rise, fall = hp << 1 | rise, hn << 1 | fall, hp >> last & 1, hn >> last & 1
            vp[w], vn[w] = hn | ~(xv | hp), hp & xv
        cost += <int64_t>rise - <int64_t>fall
        cells[j + 1] = cost


cdef int sweep_block(
    Work* work, const Text* text, const Goal* goal, Py_ssize_t i, int count, Row* row
) except -1 nogil:
    """`count` plain units at once, when every edit costs one: 64 * WORDS, or at most 64."""
    cdef Py_ssize_t k, lo = row.lo, corner = row.hi + count, hi = corner
    while alive(work, text, goal, i + count, hi + 1, at(row, row.hi) + hi + 1 - corner):
        hi += 1
    hi = max(lo, min(hi, goal.last_column))
    cdef int64_t* cells = begin(work, lo, hi)
    cells[0] = at(row, lo) + count
    for k in range(count):
        work.matches[WORDS * <size_t>text.ref[i + k] + k // 64] |= <uint64_t>1 << k % 64
    if count > 64:
        sweep_words(work.matches, text.hyp + lo, row, hi, cells, WORDS, 63)
    else:
        sweep_words(work.matches, text.hyp + lo, row, hi, cells, 1, count - 1)
    for k in range(count):
        work.matches[WORDS * <size_t>text.ref[i + k] + k // 64] = 0
    return finish(work, row, hi)


cdef int sweep(
    Work* work, const Text* text, const Goal* goal, Py_ssize_t i, Py_ssize_t stop, Row* row,
    Row* room,
) except -1 nogil:
    """Take `row` from step `i` to `stop`, through every branch. Rows from `room` on are free."""
    cdef int count
    trim(work, text, goal, i, row)
    while i < stop and row.lo <= row.hi:
        if text.ref[i] == OPEN:
            row[0], room[0] = room[0], row[0]
            row.hi = row.lo - 1
            while text.ref[i] != CLOSE:
                copy(work, room, room + 1)
                sweep(work, text, goal, i + 1, text.ends[i], room + 1, room + 2)
                merge(work, room + 1, row)
                i = text.ends[i]
            i += 1
            continue
        count = 0
        while work.bit_parallel and count < min(stop - i, 64 * WORDS):
            if text.ref[i + count] >= OPTIONAL:
                break
            count += 1
        if count > 1:
            count = count if count == 64 * WORDS else min(count, 64)
            sweep_block(work, text, goal, i, count, row)
        else:
            count = 1
            sweep_step(work, text, goal, i, row)
        i += count
        trim(work, text, goal, i, row)
    return 0
