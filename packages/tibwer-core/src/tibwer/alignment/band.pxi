# Going down a long pair strip by strip, over only the columns that a best path can cross.
#
# Outside the band, cells are taken to grow by one per step. That is the cost of a real path, so
# no cell is ever too low, and every cell on a best path is exact. Hence the walk back makes the
# same choices as in the whole table.

cdef enum:
    BEAM = 256  # columns kept on each side of the best cell, when guessing the distance


cdef struct Row:
    # Row `i` of the table, from column `first` to column `last`.
    Py_ssize_t i
    Py_ssize_t first
    Py_ssize_t last
    Py_ssize_t cost  # the cell in column `first`
    int8_t* deltas  # deltas[j] is the cell in column j + 1 less the cell in column j


cdef inline Py_ssize_t strip_height(const Workspace* work) noexcept nogil:
    return work.path.lanes * BLOCK


cdef inline Py_ssize_t rise(const int8_t* deltas, Py_ssize_t count) noexcept nogil:
    cdef int32_t total = 0
    cdef Py_ssize_t j
    for j in range(count):
        total += deltas[j]
    return total


cdef inline Py_ssize_t magnitude(Py_ssize_t value) noexcept nogil:
    return -value if value < 0 else value


cdef inline void extend(Row* row, Py_ssize_t last) noexcept nogil:
    if last > row.last:
        memset(row.deltas + row.last, 1, last - row.last)
    row.last = last


cdef bint fit_band(
    Row* row, const Pair* pair, Py_ssize_t* bound, Py_ssize_t height
) noexcept nogil:
    """Fit `row` to the paths that cross the next strip and reach the walk's cell within `bound`.

    A path from column j has at least |j - aim| edits to come (Ukkonen, 1985), where `aim` lies on
    the diagonal of the walk's cell. Returns false if no path is left.
    """
    cdef Py_ssize_t rest = pair.i - row.i, aim = pair.j - rest
    cdef Py_ssize_t first = row.first, last = min(row.last, pair.j), cost = row.cost
    cdef const int8_t* deltas = row.deltas
    if first > last:
        return False
    cdef Py_ssize_t middle = min(max(aim, first), last)
    cdef Py_ssize_t end_cost = cost + rise(deltas + first, middle - first)
    cdef Py_ssize_t limit = min(bound[0], end_cost + max(rest, pair.j - middle))
    # Cost plus distance from `aim` never falls on moving away from `aim`.
    if end_cost + magnitude(middle - aim) > limit:
        return False
    end_cost += rise(deltas + middle, last - middle)
    while cost + magnitude(first - aim) > limit:
        cost += deltas[first]
        first += 1
    while end_cost + magnitude(last - aim) > limit:
        last -= 1
        end_cost -= deltas[last]
    row.first, row.last, row.cost, bound[0] = first, last, cost, limit
    # Each step right of `last` costs one edit, and beyond `aim` one more to come back.
    extend(row, min(pair.j, height + (limit - end_cost + last + aim) // 2))
    return True


cdef int descend(Workspace* work, const Pair* pair, Row* row, uint64_t* planes) except -1 nogil:
    """Move `row` down by one strip, storing the planes unless they are NULL."""
    cdef Py_ssize_t lanes = work.path.lanes, width = row.last - row.first
    cdef Py_ssize_t k, height = min(strip_height(work), pair.i - row.i)
    cdef const uint32_t* rows = pair.rows + row.i
    cdef uint64_t* slots = work.by_unit
    cdef uint64_t* masks = <uint64_t*>reserve(&work.masks, 8 * (lanes * height + MAX_LANES))
    cdef uint32_t[MAX_LANES * BLOCK] distinct
    cdef Py_ssize_t slot, used = 0
    memset(masks, 0, 8 * MAX_LANES)  # slot 0 matches nothing
    for k in range(height):
        slot = slots[rows[k]]
        if slot == 0:
            distinct[used] = rows[k]
            used += 1
            slot = slots[rows[k]] = used
            memset(masks + slot * lanes, 0, 8 * MAX_LANES)  # a fixed size needs no call
        masks[slot * lanes + (k >> 6)] |= <uint64_t>1 << (k & 63)
    if width:
        work.path.sweep_strip(
            masks, slots, pair.columns + row.first, width, row.deltas + row.first,
            pair.prefer_left, planes,
        )
    for k in range(used):
        slots[distinct[k]] = 0
    row.i += strip_height(work)
    row.cost += strip_height(work)
    return spend(work, width + height)


cdef Py_ssize_t guess_distance(Workspace* work, const Pair* pair, Row row) except -1 nogil:
    """An upper bound, from a narrow band that follows the lowest cell of each row."""
    cdef Py_ssize_t j, cost, lowest, bound = pair.i, best = 0, height = strip_height(work)
    while row.i + height <= pair.i:
        extend(&row, min(pair.j, best + height + BEAM))
        descend(work, pair, &row, NULL)
        best, lowest, cost = row.first, row.cost, row.cost
        for j in range(row.first, row.last):
            cost += row.deltas[j]
            if cost <= lowest:
                best, lowest = j + 1, cost
        bound = min(bound, lowest + max(pair.i - row.i, pair.j - best))
        if best - BEAM > row.first:
            row.cost += rise(row.deltas + row.first, best - BEAM - row.first)
            row.first = best - BEAM
    return bound
