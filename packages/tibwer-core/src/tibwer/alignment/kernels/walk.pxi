# The walk back through the planes that the kernels stored.

cdef enum:
    SUBSTITUTION
    INSERTION
    DELETION


cdef struct Edit:
    int32_t op
    int32_t ref_index
    int32_t hyp_index


cdef struct Pair:
    # The longer text gives the rows, so that the table is never wider than it is tall.
    const uint32_t* rows
    const uint32_t* columns
    bint transposed  # the rows are the prediction
    uint64_t prefer_left  # all ones if a tie goes left rather than up
    int32_t i  # the walk's cell, at first the bottom right one
    int32_t j
    int32_t bound  # no less than the distance
    int32_t substitutions
    int32_t lefts
    int32_t ups
    Edit* edits  # the end of the room for edits, filled backwards; NULL to count only


cdef inline Pair make_pair(
    const uint32_t* ref, Py_ssize_t m, const uint32_t* hyp, Py_ssize_t n, bint deletion_first,
    Edit* edits,
) noexcept nogil:
    while m and n and ref[m - 1] == hyp[n - 1]:
        m -= 1
        n -= 1
    # Dropping a common prefix keeps the counts, but moves the edits.
    cdef Py_ssize_t start = 0, most = min(m, n) if edits == NULL else 0
    while start < most and ref[start] == hyp[start]:
        start += 1
    cdef bint transposed = n > m
    return Pair(
        (hyp if transposed else ref) + start, (ref if transposed else hyp) + start, transposed,
        -<uint64_t>(deletion_first == transposed), max(m, n) - start, min(m, n) - start,
        max(m, n) - start, 0, 0, 0, edits,
    )


cdef inline Py_ssize_t edits_walked(const Pair* pair) noexcept nogil:
    return pair.substitutions + pair.lefts + pair.ups


cdef inline void record(Pair* pair, int op) noexcept nogil:
    """Write down the edit just counted. `op` is named as if the rows were the reference."""
    cdef Edit* edit = pair.edits - edits_walked(pair)
    if not pair.transposed:
        edit[0] = Edit(op, pair.i, pair.j)
    else:
        edit[0] = Edit(op if op == SUBSTITUTION else INSERTION + DELETION - op, pair.j, pair.i)


cdef inline void walk_edge(Pair* pair, Py_ssize_t top, Py_ssize_t first) noexcept nogil:
    """Go straight up to row `top`, then straight left to column `first`."""
    if pair.edits == NULL:
        pair.ups += pair.i - top
        pair.lefts += pair.j - first
        pair.i, pair.j = top, first
    while pair.i > top:
        pair.i -= 1
        pair.ups += 1
        record(pair, DELETION)
    while pair.j > first:
        pair.j -= 1
        pair.lefts += 1
        record(pair, INSERTION)


cdef inline void walk_planes(
    Pair* shared, const uint64_t* planes, Py_ssize_t lanes, Py_ssize_t top, Py_ssize_t first,
    uint64_t row, bint window, bint recording,
) noexcept nogil:
    """`row` is the bit of the walk's cell. In a window, a row's bit changes with the column."""
    cdef Pair pair = shared[0]  # a local copy stays in registers
    cdef Py_ssize_t at = (pair.j - first - 1) * 2 * lanes
    cdef bint differs
    while pair.i > top and at >= 0:
        if not planes[at] & row:
            pair.i -= 1
            pair.j -= 1
            differs = planes[at + lanes] & row == 0
            row >>= not window
            at -= 2 * lanes
            pair.substitutions += differs
            if recording and differs:
                record(&pair, SUBSTITUTION)
        elif planes[at + lanes] & row:
            pair.j -= 1
            row <<= window
            at -= 2 * lanes
            pair.lefts += 1
            if recording:
                record(&pair, INSERTION)
        else:
            pair.i -= 1
            row >>= 1
            pair.ups += 1
            if recording:
                record(&pair, DELETION)
    walk_edge(&pair, top, pair.j)
    shared[0] = pair


cdef void walk_block(
    Pair* pair, const uint64_t* planes, Py_ssize_t lanes, Py_ssize_t top, Py_ssize_t first
) noexcept nogil:
    """Walk up to row `top` through the block below it, whose planes start after column `first`."""
    if pair.i <= top:
        return
    cdef uint64_t row = <uint64_t>1 << (pair.i - top - 1)
    # Two calls, so that the compiler drops the tests of `recording` from the counting loop.
    if pair.edits == NULL:
        walk_planes(pair, planes, lanes, top, first, row, False, False)
    else:
        walk_planes(pair, planes, lanes, top, first, row, False, True)


cdef inline void start_walks(
    Walks* walks, uint64_t* entry, Pair** group, Py_ssize_t size
) noexcept nogil:
    """Prepare to count a pair in each lane."""
    cdef Py_ssize_t lane
    memset(walks, 0, sizeof(Walks))
    memset(entry, 0, 8 * MAX_LANES)
    for lane in range(size):
        walks.column[lane] = group[lane].j


cdef inline void end_walk(Pair* pair, const Walks* walks, Py_ssize_t lane) noexcept nogil:
    pair.substitutions = walks.substitutions[lane]
    pair.lefts = walks.lefts[lane] + walks.column[lane]
    pair.ups = pair.lefts + pair.i - pair.j
    pair.i = pair.j = 0
