# Code points straight from the strings, with no array in between.

cdef enum:
    CHUNK_CODES = 1 << 16  # few enough to stay in the processor's cache
    CHUNK_PAIRS = 512
    SIDE_BY_SIDE = 32  # systems
    HOLD_GIL = 1 << 12  # code points that take less time than handing the GIL over may


cdef struct Copied:
    int32_t* row  # of the counts
    const uint32_t* ref
    const uint32_t* hyp
    int32_t hyp_length


cdef struct Twin:  # a system that says what an earlier one said
    int32_t* row
    const int32_t* earlier


cdef struct Chunk:
    uint32_t* codes
    Py_ssize_t used, pairs, repeats
    Copied[CHUNK_PAIRS] copied
    Twin[CHUNK_PAIRS] twins


cdef int count_chunk(Workspace* work, const Chunk* chunk, bint deletion_first) except -1 nogil:
    cdef Pair* pairs = reserve_pairs(work, chunk.pairs)
    cdef const Copied* one
    cdef Py_ssize_t k
    reserve_table(work, chunk.codes, chunk.used)
    for k in range(chunk.pairs):
        one = &chunk.copied[k]
        pairs[k] = make_pair(one.ref, one.row[3], one.hyp, one.hyp_length, deletion_first, NULL)
    walk_all(work, pairs, chunk.pairs)
    for k in range(chunk.pairs):
        write_counts(&pairs[k], chunk.copied[k].row)
    for k in range(chunk.repeats):
        memcpy(chunk.twins[k].row, chunk.twins[k].earlier, 3 * sizeof(int32_t))
    return 0


cdef inline const uint32_t* copy_into(Chunk* chunk, PyObject* text, Py_ssize_t length) except NULL:
    chunk.used += length
    return <uint32_t*>copy_text(text, <Py_UCS4*>chunk.codes + chunk.used - length, length, False)


cdef inline int add_sentence(
    Chunk* chunk, PyObject* ref, Py_ssize_t m, PyObject** hyps, const Py_ssize_t* lengths,
    Py_ssize_t systems, int32_t* rows, Py_ssize_t stride,
) except -1:
    """A prediction that equals its reference, or an earlier system's, is never copied."""
    cdef const uint32_t* ref_codes = NULL
    cdef int32_t* row
    cdef Py_ssize_t s, other, n
    for s in range(systems):
        row, n = rows + s * stride, lengths[s]
        row[0] = row[1] = row[2] = 0
        row[3] = m
        if m == n and same_text(hyps[s], ref):
            continue
        for other in range(s):
            if lengths[other] == n and same_text(hyps[other], hyps[s]):
                chunk.twins[chunk.repeats] = Twin(row, rows + other * stride)
                chunk.repeats += 1
                break
        else:
            if ref_codes == NULL:
                ref_codes = copy_into(chunk, ref, m)
            chunk.copied[chunk.pairs] = Copied(row, ref_codes, copy_into(chunk, hyps[s], n), n)
            chunk.pairs += 1
    return 0


cdef int count_strings(
    Workspace* work, tuple systems, tuple references, bint deletion_first, int32_t* counts
) except -1:
    """Fill a row of `counts` for each pair, system after system."""
    cdef Chunk chunk
    cdef PyObject* columns[SIDE_BY_SIDE]
    cdef PyObject* hyps[SIDE_BY_SIDE]
    cdef Py_ssize_t[SIDE_BY_SIDE] lengths
    cdef PyObject* ref
    cdef Py_ssize_t s, m, size, room = CHUNK_CODES, k = 0
    cdef Py_ssize_t count = len(systems), total = len(references)
    for s in range(count):
        columns[s] = item_of(systems, s)
        if type(<object>columns[s]) is not tuple:
            raise TypeError("each system must be a tuple of strings")
    while k < total:
        chunk.codes = <uint32_t*>reserve(work, CODES, 4 * room)
        chunk.used = chunk.pairs = chunk.repeats = 0
        while k < total and max(chunk.pairs, chunk.repeats) + count <= CHUNK_PAIRS:
            fetch_ahead(references, k, total, 256)
            ref = item_of(references, k)
            size = m = length_of(ref)
            for s in range(count):
                fetch_ahead(<tuple>columns[s], k, total, 256)
                hyps[s] = item_of(<object>columns[s], k)
                lengths[s] = length_of(hyps[s])
                size += fitting(m, lengths[s]) - m
            if chunk.used + size > room:
                room = max(room, size)
                break
            add_sentence(&chunk, ref, m, hyps, lengths, count, counts + 4 * k, 4 * total)
            k += 1
        if chunk.used < HOLD_GIL:
            count_chunk(work, &chunk, deletion_first)
        else:
            with nogil:
                count_chunk(work, &chunk, deletion_first)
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
