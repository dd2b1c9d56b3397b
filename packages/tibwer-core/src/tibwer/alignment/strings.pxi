# Code points straight from the strings, with no array in between.

cdef enum:
    CHUNK_CODES = 1 << 16  # few enough to stay in the processor's cache
    CHUNK_PAIRS = 512
    HOLD_GIL = 1 << 12  # code points that take less time than handing the GIL over may


cdef struct Copied:
    int32_t* row  # of the counts
    int32_t hyp_length


cdef int count_copied(
    Workspace* work, const uint32_t* codes, Py_ssize_t length, const Copied* copied,
    Py_ssize_t count, bint deletion_first,
) except -1 nogil:
    cdef Pair* pairs = reserve_pairs(work, count)
    cdef Py_ssize_t k, m, n
    reserve_table(work, codes, length)
    for k in range(count):
        m, n = copied[k].row[3], copied[k].hyp_length
        pairs[k] = make_pair(codes, m, codes + m, n, deletion_first, NULL)
        codes += m + n
    walk_all(work, pairs, count)
    for k in range(count):
        write_counts(&pairs[k], copied[k].row)
    return 0


cdef int count_strings(
    Workspace* work, tuple predictions, tuple references, bint deletion_first, int32_t* counts
) except -1:
    """Fill a row of `counts` for each pair. Equal strings are never copied."""
    cdef Copied[CHUNK_PAIRS] copied
    cdef PyObject* hyp
    cdef PyObject* ref
    cdef uint32_t* codes
    cdef Py_ssize_t m, n, count, used, room = CHUNK_CODES, k = 0, total = len(references)
    while k < total:
        codes = <uint32_t*>reserve(work, CODES, 4 * room)
        count = used = 0
        while k < total and count < CHUNK_PAIRS:
            fetch_ahead(predictions, k, total, 256)
            fetch_ahead(references, k, total, 256)
            hyp, ref = item_of(predictions, k), item_of(references, k)
            m, n = length_of(ref), length_of(hyp)
            if used + m + n > room:
                room = max(room, fitting(m, n))
                break
            counts[0] = counts[1] = counts[2] = 0
            counts[3] = m
            if m != n or not same_text(hyp, ref):
                copy_text(ref, <Py_UCS4*>codes + used, m, False)
                copy_text(hyp, <Py_UCS4*>codes + used + m, n, False)
                copied[count] = Copied(counts, n)
                count += 1
                used += m + n
            counts += 4
            k += 1
        if used < HOLD_GIL:
            count_copied(work, codes, used, copied, count, deletion_first)
        else:
            with nogil:
                count_copied(work, codes, used, copied, count, deletion_first)
    return 0


cdef inline Py_ssize_t fitting(Py_ssize_t m, Py_ssize_t n) except -1:
    if max(m, n) >= LONGEST:
        raise ValueError("a text must have fewer than 2**30 code points")
    return m + n


cdef Py_ssize_t string_distance(
    Workspace* work, PyObject* ref, Py_ssize_t m, PyObject* hyp, Py_ssize_t n
) except -1:
    """The distance of one pair. A close pair needs no walk: its last diagonal adds up to it."""
    if m == n and same_text(hyp, ref):
        return 0
    cdef uint32_t* codes = <uint32_t*>reserve(work, CODES, 4 * fitting(m, n))
    copy_text(ref, <Py_UCS4*>codes, m, False)
    copy_text(hyp, <Py_UCS4*>codes + m, n, False)
    reserve_table(work, codes, m + n)
    cdef Pair pair = make_pair(codes, m, codes + m, n, False, NULL)
    cdef Pair* group = &pair
    cdef const uint64_t* planes
    cdef uint64_t bit
    cdef Py_ssize_t j, lanes = work.path.lanes, cost = pair.i - pair.j
    if pair.j == 0:
        return cost
    if may_be_close(&pair):
        planes, bit = sweep_windows(work, &group, 1), last_bit(&pair)
        for j in range(pair.j):
            cost += (planes[2 * lanes * j] | planes[2 * lanes * j + lanes]) & bit == 0
        if cost <= BLOCK:
            return cost
        pair.bound = cost
    if m + n < HOLD_GIL:
        align_long_pairs(work, &pair, 1)
    else:
        with nogil:
            align_long_pairs(work, &pair, 1)
    return edits_walked(&pair)
