# Close pairs: one in each lane, on only the 64 diagonals around the way from corner to corner.
#
# A path that leaves those diagonals takes at least 64 edits. So a walk with fewer proves that all
# best paths lie inside, where their cells are exact, and it is the walk of the whole table.

cdef enum:
    WINDOW_ROWS = 1024  # a taller pair is seldom that close


cdef inline bint may_be_close(const Pair* pair) noexcept nogil:
    return 0 < pair.j and pair.i <= WINDOW_ROWS and pair.i - pair.j < BLOCK


cdef inline Py_ssize_t lead(const Pair* pair) noexcept nogil:
    """The window's bit for the first cell's diagonal. The last cell's is as far from the end."""
    return (BLOCK - 1 - (pair.i - pair.j)) >> 1


cdef inline uint64_t last_bit(const Pair* pair) noexcept nogil:
    return <uint64_t>1 << (lead(pair) + pair.i - pair.j)


cdef inline uint64_t rotated(uint64_t bit) noexcept nogil:
    return bit << 1 | bit >> 63


cdef inline void match_window(
    const Pair* pair, uint64_t* by_unit, uint64_t* eq, Py_ssize_t lanes
) noexcept nogil:
    """Write the match word of each column into one lane.

    A row keeps one bit of `by_unit` till it leaves the window, then hands it to the next to enter.
    """
    cdef const uint32_t* rows = pair.rows
    cdef const uint32_t* columns = pair.columns
    cdef Py_ssize_t k, width = pair.j, held = min(<Py_ssize_t>pair.i, <Py_ssize_t>BLOCK)
    cdef Py_ssize_t leaving = pair.i - held, start = lead(pair) + 1 if leaving else 0
    cdef uint64_t bit = <uint64_t>1 << lead(pair)
    for k in range(held):
        by_unit[rows[k]] |= bit
        bit = rotated(bit)
    for k in range(start):
        eq[k * lanes] = by_unit[columns[k]]
    for k in range(leaving):
        by_unit[rows[k]] ^= bit
        by_unit[rows[k + BLOCK]] ^= bit
        bit = rotated(bit)
        eq[(start + k) * lanes] = by_unit[columns[start + k]]
    for k in range(start + leaving, width):
        eq[k * lanes] = by_unit[columns[k]]
    for k in range(leaving, leaving + held):
        by_unit[rows[k]] = 0


cdef inline uint64_t* sweep_windows(
    Workspace* work, Pair** group, Py_ssize_t size
) except NULL nogil:
    """The planes of up to one pair per lane. A lane computes on past its pair's end, unread."""
    cdef Py_ssize_t lane, width = 0, lanes = work.path.lanes
    cdef uint64_t[MAX_LANES] outside, prefer_left
    memset(outside, 0, sizeof(outside))
    memset(prefer_left, 0, sizeof(prefer_left))
    for lane in range(size):
        width = max(width, group[lane].j)
        outside[lane] = (<uint64_t>1 << lead(group[lane])) - 1
        prefer_left[lane] = group[lane].prefer_left
    cdef uint64_t* eq = <uint64_t*>reserve(work, MASKS, 8 * width * lanes)
    cdef uint64_t* planes = <uint64_t*>reserve(work, PLANES, 16 * width * lanes)
    for lane in range(size):
        match_window(group[lane], work.by_unit, eq + lane, lanes)
    work.path.sweep_windows(eq, width, outside, prefer_left, planes)
    spend(work, width * lanes)
    return planes


cdef int align_windows(Workspace* work, Pair** group, Py_ssize_t size) except -1 nogil:
    """Walk the pairs that prove close. The others only get a better bound."""
    cdef const uint64_t* planes = sweep_windows(work, group, size)
    cdef bint together = size > 2 and group[0].edits == NULL and work.path.walk_pairs != NULL
    cdef uint64_t[MAX_LANES] entry
    cdef Walks walks
    cdef Pair walked
    cdef Py_ssize_t lane
    if together:
        start_walks(&walks, entry, group, size)
        for lane in range(size):
            entry[lane] = 2 * last_bit(group[lane]) - 1
        work.path.walk_pairs(planes, entry, True, &walks)
    for lane in range(size):
        walked = group[lane][0]
        if together:
            end_walk(&walked, &walks, lane)
        else:
            walk_planes(
                &walked, planes + lane, work.path.lanes, 0, 0, last_bit(&walked), True,
                walked.edits != NULL,
            )
            walk_edge(&walked, 0, 0)
        if edits_walked(&walked) < BLOCK:
            group[lane][0] = walked
        else:
            group[lane].bound = edits_walked(&walked)
    return 0
