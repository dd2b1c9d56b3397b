# Short pairs that are not close: one in each lane, block by block.
#
# Each block covers the columns that a path within the bound can cross, as band.pxi explains.

cdef enum:
    SHORT_ROWS = 8 * BLOCK  # taller pairs fill enough lanes by themselves


cdef inline bint is_short(const Pair* pair) noexcept nogil:
    return 0 < pair.j and pair.i <= SHORT_ROWS


cdef inline void match_block(
    const Pair* pair, Py_ssize_t top, Py_ssize_t first, Py_ssize_t last, uint64_t* by_unit,
    uint64_t* eq, Py_ssize_t lanes,
) noexcept nogil:
    """Write the match words of those columns, for the block below row `top`, into one lane."""
    cdef const uint32_t* rows = pair.rows + top
    cdef const uint32_t* columns = pair.columns
    cdef Py_ssize_t k, height = min(pair.i - top, <Py_ssize_t>BLOCK)
    cdef uint64_t bit = 1
    for k in range(height):
        by_unit[rows[k]] |= bit
        bit <<= 1
    for k in range(first, min(last, <Py_ssize_t>pair.j)):
        eq[k * lanes] = by_unit[columns[k]]
    for k in range(height):
        by_unit[rows[k]] = 0


cdef void count_together(
    Workspace* work, Pair** group, Py_ssize_t size, const uint64_t* planes, Py_ssize_t blocks,
    Py_ssize_t block_size,
) noexcept nogil:
    cdef Walks walks
    cdef uint64_t[MAX_LANES] entry
    cdef Py_ssize_t lane, block, height
    start_walks(&walks, entry, group, size)
    for block in range(blocks - 1, -1, -1):
        for lane in range(size):
            height = min(group[lane].i - block * BLOCK, <Py_ssize_t>BLOCK)
            entry[lane] = ~<uint64_t>0 >> (BLOCK - height) if height > 0 else 0
        work.path.walk_pairs(planes + block * block_size, entry, False, &walks)
    for lane in range(size):
        end_walk(group[lane], &walks, lane)


cdef int align_blocks(Workspace* work, Pair** group, Py_ssize_t size) except -1 nogil:
    """Align up to one pair per lane. A lane computes on past its pair's end, unread."""
    cdef Py_ssize_t lane, block, blocks = 0, width = 0, lanes = work.path.lanes
    cdef Py_ssize_t first, last, gap, behind = 0, ahead = 0  # of the main diagonal
    cdef uint64_t[MAX_LANES] prefer_left
    memset(prefer_left, 0, sizeof(prefer_left))
    for lane in range(size):
        blocks = max(blocks, (group[lane].i + BLOCK - 1) // BLOCK)
        width = max(width, group[lane].j)
        gap = group[lane].i - group[lane].j
        behind = max(behind, (group[lane].bound + gap) // 2)
        ahead = max(ahead, (group[lane].bound - gap) // 2)
        prefer_left[lane] = group[lane].prefer_left

    cdef Py_ssize_t words = width * lanes
    cdef uint64_t* eq = <uint64_t*>reserve(work, MASKS, 8 * words)
    cdef uint64_t* carries = <uint64_t*>reserve(work, CARRIES, 16 * words)
    cdef uint64_t* planes = <uint64_t*>reserve(work, PLANES, 16 * words * blocks)
    memset(carries, 0, 16 * words)
    for block in range(blocks):
        first, last = max(0, block * BLOCK - behind), min(width, (block + 1) * BLOCK + ahead)
        for lane in range(size):
            match_block(group[lane], block * BLOCK, first, last, work.by_unit, eq + lane, lanes)
        work.path.sweep_pairs(
            eq + first * lanes, last - first, prefer_left, carries + 2 * first * lanes,
            planes + 2 * (words * block + first * lanes),
        )
    if group[0].edits == NULL and work.path.walk_pairs != NULL:
        count_together(work, group, size, planes, blocks, 2 * words)
    else:
        for lane in range(size):
            for block in range(blocks - 1, -1, -1):
                walk_block(group[lane], planes + 2 * words * block + lane, lanes, block * BLOCK, 0)
    return spend(work, words * blocks)
