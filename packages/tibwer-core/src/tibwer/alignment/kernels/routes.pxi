# Each pair takes the cheapest route that suits it: a window, blocks in a lane, or strips.

cdef enum:
    WIDTH_STEP = 4  # columns to a size class of windows
    BOUND_STEP = 16
    BOUND_CLASSES = SHORT_ROWS // BOUND_STEP
    SIZE_CLASSES = 256  # enough for WINDOW_ROWS, and for the blocks and bounds of SHORT_ROWS


cdef inline Py_ssize_t size_class(const Pair* pair, bint windows) noexcept nogil:
    """Pairs of one class take about as long in a lane. -1 for a pair that does not fit in one."""
    if windows:
        return (pair.j - 1) // WIDTH_STEP if may_be_close(pair) else -1
    if is_short(pair):
        return (pair.i - 1) // BLOCK * BOUND_CLASSES + (pair.bound - 1) // BOUND_STEP
    return -1


cdef inline Py_ssize_t line_up(
    Pair* pairs, Py_ssize_t count, bint windows, Py_ssize_t lanes, Pair** order
) noexcept nogil:
    """List and count the pairs that fit in a lane, by size so that lanes finish together."""
    cdef int32_t[SIZE_CLASSES + 1] starts
    cdef Py_ssize_t k, size, total = 0
    for k in range(count):
        order[total] = &pairs[k]
        total += size_class(&pairs[k], windows) >= 0
    if total <= lanes:
        return total
    cdef Pair** unsorted = order + count
    memcpy(unsorted, order, total * sizeof(Pair*))
    memset(starts, 0, sizeof(starts))
    for k in range(total):
        starts[size_class(unsorted[k], windows) + 1] += 1
    for k in range(SIZE_CLASSES):
        starts[k + 1] += starts[k]
    for k in range(total):
        size = size_class(unsorted[k], windows)
        order[starts[size]] = unsorted[k]
        starts[size] += 1
    return total


cdef inline Pair* reserve_pairs(Workspace* work, Py_ssize_t count) except NULL nogil:
    """Room for pairs, and after them for `line_up`."""
    return <Pair*>reserve(work, PAIRS, count * (sizeof(Pair) + 2 * sizeof(Pair*)))


cdef int walk_all(Workspace* work, Pair* pairs, Py_ssize_t count) except -1 nogil:
    """Walk each pair to its first cell."""
    cdef Pair** order = <Pair**>(pairs + count)
    cdef Py_ssize_t size, lanes = work.path.lanes
    # From the end, so that the group with empty lanes has the smallest pairs.
    cdef Py_ssize_t left = line_up(pairs, count, True, lanes, order)
    while left:
        size = min(lanes, left)
        left -= size
        align_windows(work, order + left, size)
    left = line_up(pairs, count, False, lanes, order)
    while 2 * left >= lanes:  # fewer are quicker as strips
        size = min(lanes, left)
        left -= size
        align_blocks(work, order + left, size)
    align_long_pairs(work, pairs, count)
    return 0


cdef inline void write_counts(const Pair* pair, int32_t* row) noexcept nogil:
    row[SUBSTITUTION] = pair.substitutions
    row[INSERTION] = pair.ups if pair.transposed else pair.lefts
    row[DELETION] = pair.lefts if pair.transposed else pair.ups


cdef int align_ids(
    Workspace* work, const uint32_t* ids, const int64_t* offsets, Py_ssize_t sentences,
    Py_ssize_t systems, bint deletion_first, int32_t* counts, Edit* edits,
) except -1 nogil:
    """Fill a row of `counts` for each pair, and `edits` with all their edits unless it is NULL."""
    cdef Py_ssize_t k, m, n, ref = 0, count = sentences * systems
    cdef const int64_t* hyps = offsets
    cdef const int64_t* refs = offsets + count
    cdef Pair* pairs = reserve_pairs(work, count)
    cdef Edit* room = edits
    reserve_table(work, ids, offsets[count + sentences])
    for k in range(count):
        m, n = refs[ref + 1] - refs[ref], hyps[k + 1] - hyps[k]
        if edits != NULL:
            room += max(m, n)
        pairs[k] = make_pair(ids + refs[ref], m, ids + hyps[k], n, deletion_first, room)
        counts[4 * k + 3] = m
        ref = ref + 1 if ref + 1 < sentences else 0
    walk_all(work, pairs, count)
    for k in range(count):
        write_counts(&pairs[k], counts + 4 * k)
        if edits != NULL:
            n = edits_walked(&pairs[k])
            memmove(edits, pairs[k].edits - n, n * sizeof(Edit))
            edits += n
    return 0
