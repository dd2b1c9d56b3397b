# Long pairs: checkpoints on the way down, so that only a few strips' planes are ever stored.
#
# Each function that walks returns 1, or 0 if it finds that the distance exceeds the bound.

cdef enum:
    PLANE_BYTES = 4 << 20
    STORED_STRIPS = 128
    CHECKPOINTS = 16  # at each level of the recursion
    WIDE = 16 * BEAM  # columns from which a guess at the distance pays for itself


cdef struct Strip:
    Py_ssize_t first
    Py_ssize_t last
    uint64_t* planes


cdef int walk_stored(
    Workspace* work, Pair* pair, Row row, Py_ssize_t bound, Py_ssize_t size
) except -1 nogil:
    """Walk up to `row`, with the planes of all strips below it in `size` bytes."""
    cdef Strip[STORED_STRIPS] strips
    cdef Py_ssize_t k, block, count = 0, top = row.i
    cdef Py_ssize_t lanes = work.path.lanes, height = strip_height(work)
    cdef uint64_t* planes = <uint64_t*>reserve(work, PLANES, size)
    while row.i < pair.i:
        if not fit_band(&row, pair, &bound, height):
            return 0
        strips[count] = Strip(row.first, row.last, planes)
        descend(work, pair, &row, planes)
        planes += 2 * lanes * (row.last - row.first + lanes)
        count += 1
    for k in range(count - 1, -1, -1):
        if pair.j > strips[k].last:
            return 0
        for block in range(lanes - 1, -1, -1):
            # A block runs as many steps behind as its index.
            walk_block(
                pair, strips[k].planes + block * 2 * lanes + lane_of(block, lanes), lanes,
                top + k * height + block * BLOCK, strips[k].first,
            )
    return 1


cdef int walk_checkpoints(
    Workspace* work, Pair* pair, Row row, Py_ssize_t bound, Py_ssize_t strips
) except -1 nogil:
    """Walk up to `row` part by part, each recomputed from the row saved at its top.

    The exact cost of the walk's cell bounds every part but the last, so their bands are narrow.
    """
    cdef Row[CHECKPOINTS] saved  # their deltas start at their first column
    cdef Py_ssize_t k, count = 0, height = strip_height(work)
    cdef Py_ssize_t part = (strips + CHECKPOINTS - 1) // CHECKPOINTS
    cdef int8_t* deltas = row.deltas
    try:
        while True:
            saved[count] = row
            saved[count].deltas = <int8_t*>checked(malloc(row.last - row.first + 1))
            count += 1
            memcpy(saved[count - 1].deltas, deltas + row.first, row.last - row.first)
            if row.i + part * height >= pair.i:
                break
            for k in range(part):
                if not fit_band(&row, pair, &bound, height):
                    return 0
                descend(work, pair, &row, NULL)
        for k in range(count - 1, -1, -1):
            row = saved[k]
            row.deltas = deltas
            memcpy(deltas + row.first, saved[k].deltas, row.last - row.first)
            if not walk_to_row(work, pair, row, bound) or pair.j > row.last:
                return 0
            bound = row.cost + rise(saved[k].deltas, pair.j - row.first)
        return 1
    finally:
        for k in range(count):
            free(saved[k].deltas)


cdef int walk_to_row(Workspace* work, Pair* pair, Row row, Py_ssize_t bound) except -1 nogil:
    cdef Py_ssize_t lanes = work.path.lanes, height = strip_height(work)
    cdef Py_ssize_t strips = (pair.i - row.i + height - 1) // height
    cdef Row fitted = row
    if not fit_band(&fitted, pair, &bound, height):
        return 0
    cdef int64_t size = <int64_t>16 * lanes * strips * (pair.j - fitted.first + lanes)
    if strips == 1 or (strips <= STORED_STRIPS and size <= PLANE_BYTES):
        return walk_stored(work, pair, fitted, bound, size)
    return walk_checkpoints(work, pair, fitted, bound, strips)


cdef int align_long_pair(Workspace* work, Pair* pair) except -1 nogil:
    """Walk one pair to row 0."""
    cdef Row top = Row(0, 0, 0, 0, <int8_t*>reserve(work, CARRIES, pair.j + MAX_LANES))
    cdef Pair start = pair[0]
    cdef Py_ssize_t bound, gap = pair.i - pair.j, ceiling = pair.bound, divisor = 1
    if pair.j >= WIDE:
        # The guess is far too high if its band lost the path. Trying a quarter of it first costs
        # a sixteenth as much, since a band that is too narrow also ends early.
        ceiling, divisor = guess_distance(work, pair, top), 16
    elif pair.bound == pair.i and pair.j > 2 * strip_height(work):
        divisor = 3  # even a poor page gets most of its units right
    while divisor > 1:
        bound = gap + (ceiling - gap) // divisor
        if walk_to_row(work, pair, top, bound) and edits_walked(pair) + pair.j <= bound:
            return 0
        pair[0] = start
        divisor //= 4
    if not walk_to_row(work, pair, top, ceiling):
        with gil:
            raise AssertionError("the aligner's band lost the best path; please report this")
    return 0


cdef int align_long_pairs(Workspace* work, Pair* pairs, Py_ssize_t count) except -1 nogil:
    """Finish the walk of each pair."""
    cdef Py_ssize_t k
    try:
        for k in range(count):
            if pairs[k].i and pairs[k].j:
                align_long_pair(work, &pairs[k])
            walk_edge(&pairs[k], 0, 0)
    finally:
        forget_slots(work)
    return 0
