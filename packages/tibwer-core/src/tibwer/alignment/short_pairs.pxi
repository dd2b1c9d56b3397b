# Short pairs: one in each lane, grouped by size so that the lanes finish together.

cdef enum:
    SHORT_BLOCKS = 6  # taller pairs fill enough lanes by themselves
    SHORT_ROWS = SHORT_BLOCKS * BLOCK
    WIDTH_STEP = 8  # columns to a size class
    SIZE_CLASSES = SHORT_BLOCKS * SHORT_ROWS // WIDTH_STEP


cdef inline bint is_short(const Pair* pair) noexcept nogil:
    return 0 < pair.j and pair.i <= SHORT_ROWS


cdef inline uint32_t size_class(const Pair* pair) noexcept nogil:
    return (
        <uint32_t>(pair.i - 1) // BLOCK * (SHORT_ROWS // WIDTH_STEP)
        + <uint32_t>(pair.j - 1) // WIDTH_STEP
    )


cdef inline void match_block(
    const Pair* pair, Py_ssize_t top, uint64_t* by_unit, uint64_t* eq, Py_ssize_t lanes
) noexcept nogil:
    """Write the match word of each column, for the block below row `top`, into one lane."""
    cdef const uint32_t* rows = pair.rows + top
    cdef const uint32_t* columns = pair.columns
    cdef Py_ssize_t k, height = min(pair.i - top, <Py_ssize_t>BLOCK), width = pair.j
    cdef uint64_t bit = 1
    for k in range(height):
        by_unit[rows[k]] |= bit
        bit <<= 1
    for k in range(width):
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
    cdef Pair* pair
    memset(&walks, 0, sizeof(walks))
    memset(entry, 0, sizeof(entry))
    for lane in range(size):
        walks.column[lane] = group[lane].j
    for block in range(blocks - 1, -1, -1):
        for lane in range(size):
            height = min(group[lane].i - block * BLOCK, <Py_ssize_t>BLOCK)
            entry[lane] = ~<uint64_t>0 >> (BLOCK - height) if height > 0 else 0
        work.path.walk_pairs(planes + block * block_size, entry, &walks)
    for lane in range(size):
        pair = group[lane]
        pair.substitutions = walks.substitutions[lane]
        pair.lefts = walks.lefts[lane] + walks.column[lane]
        pair.ups = pair.lefts + pair.i - pair.j
        pair.i = pair.j = 0


cdef int align_group(Workspace* work, Pair** group, Py_ssize_t size) except -1 nogil:
    """Align up to one pair per lane. A lane computes on past its pair's end, unread."""
    cdef Py_ssize_t lane, block, blocks = 0, width = 0, lanes = work.path.lanes
    cdef uint64_t[MAX_LANES] prefer_left
    memset(prefer_left, 0, sizeof(prefer_left))
    for lane in range(size):
        blocks = max(blocks, (group[lane].i + BLOCK - 1) // BLOCK)
        width = max(width, group[lane].j)
        prefer_left[lane] = group[lane].prefer_left

    cdef Py_ssize_t words = width * lanes
    cdef uint64_t* eq = <uint64_t*>reserve(&work.masks, 8 * words)
    cdef uint64_t* carries = <uint64_t*>reserve(&work.carries, 16 * words)
    cdef uint64_t* planes = <uint64_t*>reserve(&work.planes, 16 * words * blocks)
    for block in range(blocks):
        for lane in range(size):
            match_block(group[lane], block * BLOCK, work.by_unit, eq + lane, lanes)
        work.path.sweep_pairs(
            eq, width, block == 0, prefer_left, carries, planes + 2 * words * block
        )
    if size > 1 and group[0].edits == NULL:
        count_together(work, group, size, planes, blocks, 2 * words)
    else:
        for lane in range(size):
            for block in range(blocks - 1, -1, -1):
                walk_block(group[lane], planes + 2 * words * block + lane, lanes, block * BLOCK, 0)
    return spend(work, words * blocks)


cdef int align_short_pairs(
    Workspace* work, Pair* pairs, Py_ssize_t count, Pair** order
) except -1 nogil:
    """Walk each short pair to row 0. `order` is room to sort them in, by counting."""
    cdef Py_ssize_t[SIZE_CLASSES + 1] starts
    cdef Py_ssize_t k, total, lanes = work.path.lanes
    cdef uint32_t size
    if count == 1:  # nothing to sort
        return align_group(work, &pairs, is_short(pairs))
    memset(starts, 0, sizeof(starts))
    for k in range(count):
        if is_short(&pairs[k]):
            starts[size_class(&pairs[k]) + 1] += 1
    for k in range(SIZE_CLASSES):
        starts[k + 1] += starts[k]
    total = starts[SIZE_CLASSES]
    for k in range(count):
        if is_short(&pairs[k]):
            size = size_class(&pairs[k])
            order[starts[size]] = &pairs[k]
            starts[size] += 1
    k = 0
    while k < total:
        align_group(work, order + k, min(lanes, total - k))
        k += lanes
    return 0
