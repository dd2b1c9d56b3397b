# Going down a long pair strip by strip, over only the columns that a best path can cross.
#
# Outside the band, cells are taken to grow by one per step. That is the cost of a real path, so
# no cell is ever too low, and every cell on a best path is exact. Hence the walk back makes the
# same choices as in the whole table.

cdef enum:
    BEAM = 256  # columns kept on each side of the best cell, when guessing the distance
    KEPT_SLOTS = 160  # more than the characters of most texts


cdef struct Row:
    # Row `i` of the table, from column `first` to column `last`.
    Py_ssize_t i
    Py_ssize_t first
    Py_ssize_t last
    Py_ssize_t cost  # the cell in column `first`
    int8_t* deltas  # deltas[j] is the cell in column j + 1 less the cell in column j


cdef inline Py_ssize_t strip_height(const Workspace* work) noexcept nogil:
    return work.path.lanes * BLOCK


cdef inline Py_ssize_t lane_of(Py_ssize_t block, Py_ssize_t lanes) noexcept nogil:
    """A strip has its even blocks in the first half of the lanes."""
    return (block & 1) * (lanes >> 1) + (block >> 1)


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
    # It changes by two at most from column to column, so half of the excess can go at once.
    cdef Py_ssize_t jump
    while cost + magnitude(first - aim) > limit:
        jump = (cost + magnitude(first - aim) - limit + 1) >> 1
        cost += rise(deltas + first, jump)
        first += jump
    while end_cost + magnitude(last - aim) > limit:
        jump = (end_cost + magnitude(last - aim) - limit + 1) >> 1
        last -= jump
        end_cost -= rise(deltas + last, jump)
    row.first, row.last, row.cost, bound[0] = first, last, cost, limit
    # Each step right of `last` costs one edit, and beyond `aim` one more to come back.
    extend(row, min(pair.j, height + (limit - end_cost + last + aim) // 2))
    return True


cdef inline void forget_slots(Workspace* work) noexcept nogil:
    cdef Py_ssize_t k
    for k in range(work.slot_count):
        work.by_unit[work.slot_units[k]] = 0
    work.slot_count = 0


cdef inline uint64_t* match_strip(
    Workspace* work, const uint32_t* rows, Py_ssize_t height
) except NULL nogil:
    """The match words of a strip. `by_unit` says where each unit's start; those at 0 are empty.

    Units keep these slots from strip to strip, since the branch for a new one is mispredicted.
    """
    cdef Py_ssize_t k, block, slot, lanes = work.path.lanes, most = KEPT_SLOTS + lanes * BLOCK
    cdef uint64_t* masks = <uint64_t*>reserve(work, MASKS, 8 * (lanes * (most + 1) + MAX_LANES))
    cdef uint64_t* slot_of = work.by_unit
    cdef uint64_t* lane
    cdef uint64_t bit
    work.slot_units = <uint32_t*>reserve(work, UNITS, 4 * (KEPT_SLOTS + MAX_LANES * BLOCK))
    if work.slot_count > KEPT_SLOTS:
        forget_slots(work)
    memset(masks, 0, 8 * lanes * (work.slot_count + 1))
    for block in range((height + BLOCK - 1) // BLOCK):
        lane, bit = masks + lane_of(block, lanes), 1
        for k in range(block * BLOCK, min(height, (block + 1) * BLOCK)):
            slot = slot_of[rows[k]]
            if slot == 0:
                work.slot_units[work.slot_count] = rows[k]
                work.slot_count += 1
                slot = slot_of[rows[k]] = work.slot_count * lanes
                memset(masks + slot, 0, 8 * MAX_LANES)  # a fixed size needs no call
            lane[slot] |= bit
            bit <<= 1
    return masks


cdef int descend(Workspace* work, const Pair* pair, Row* row, uint64_t* planes) except -1 nogil:
    """Move `row` down by one strip, storing the planes unless they are NULL."""
    cdef Py_ssize_t k, width = row.last - row.first
    cdef Py_ssize_t height = min(strip_height(work), pair.i - row.i)
    cdef const uint64_t* masks = match_strip(work, pair.rows + row.i, height)
    cdef const uint64_t* slot_of = work.by_unit
    cdef const uint32_t* columns = pair.columns + row.first
    cdef uint32_t* slots = <uint32_t*>reserve(work, SLOTS, 4 * (width + 2 * MAX_LANES)) + MAX_LANES
    for k in range(width):
        slots[k] = slot_of[columns[k]]
    memset(slots - MAX_LANES, 0, 4 * MAX_LANES)
    memset(slots + width, 0, 4 * MAX_LANES)
    if width:
        work.path.sweep_strip(masks, slots, width, row.deltas + row.first, pair.prefer_left, planes)
    row.i += strip_height(work)
    row.cost += strip_height(work)
    return spend(work, width + height)


cdef Py_ssize_t guess_distance(Workspace* work, const Pair* pair, Row row) except -1 nogil:
    """An upper bound, from a narrow band that follows the lowest cell of each row."""
    cdef Py_ssize_t j, cost, lowest, bound = pair.bound, best = 0, height = strip_height(work)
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
