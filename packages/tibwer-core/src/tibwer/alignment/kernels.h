/* The kernels of the aligner, written once for any number of 64-bit lanes.
 *
 * paths.h includes this file once per instruction set, with LANES, NAME(x) and TARGET defined.
 *
 * A block is 64 rows of the table. Bit r of a word describes row r of its block, in one column,
 * with the symbols of Myers (JACM 46(3), 1999) and Hyyro (Nordic J. Computing 10(1), 2003):
 *
 *   eq      the row's unit equals the column's
 *   vp, vn  the cell is one more, or one less, than the cell above
 *   hp, hn  the cell is one more, or one less, than the cell to its left
 *   hq      not hp, which is carried in its place because that saves the negations
 *   d0      the cell equals the cell above and to its left
 *
 * Each step can store two planes of LANES words, which are all that the walk back reads:
 *
 *   gap  kind  the way back from this cell
 *    0    0    a match
 *    0    1    a substitution
 *    1    0    left
 *    1    1    up
 */

#if LANES == 1
typedef uint64_t NAME(words);
#define LANE(v, lane) (v)
#define SPREAD(x) (x)
#else
typedef uint64_t NAME(words) __attribute__((vector_size(8 * LANES), aligned(8), may_alias));
#define LANE(v, lane) (v)[lane]
#define SPREAD(x) ((words){0} + (x))
#endif
#define words NAME(words)

/* PUSH moves every lane of v up by one and takes lane 0 from first.
 * LAG_n takes the lanes whose index has bit n set from old, and the others from now. */
#if LANES == 8
#define PUSH(first, v) __builtin_shufflevector(first, v, 7, 8, 9, 10, 11, 12, 13, 14)
#define LAG_1(now, old) __builtin_shufflevector(now, old, 0, 9, 2, 11, 4, 13, 6, 15)
#define LAG_2(now, old) __builtin_shufflevector(now, old, 0, 1, 10, 11, 4, 5, 14, 15)
#define LAG_4(now, old) __builtin_shufflevector(now, old, 0, 1, 2, 3, 12, 13, 14, 15)
#elif LANES == 4
#define PUSH(first, v) __builtin_shufflevector(first, v, 0, 4, 5, 6)
#define LAG_1(now, old) __builtin_shufflevector(now, old, 0, 5, 2, 7)
#define LAG_2(now, old) __builtin_shufflevector(now, old, 0, 1, 6, 7)
#define LAG_4(now, old) ((void)(old), now)
#elif LANES == 2
#define PUSH(first, v) __builtin_shufflevector(first, v, 0, 2)
#define LAG_1(now, old) __builtin_shufflevector(now, old, 0, 3)
#define LAG_2(now, old) ((void)(old), now)
#define LAG_4(now, old) ((void)(old), now)
#else
#define PUSH(first, v) (first)
#define LAG_1(now, old) ((void)(old), now)
#define LAG_2(now, old) ((void)(old), now)
#define LAG_4(now, old) ((void)(old), now)
#endif

/* Advance each lane's block by one column. *hq and *hn enter as the horizontal difference above
 * the block, in bit 0, and leave as the difference in its last row. */
TARGET static inline void NAME(step)(words eq, words *vp, words *vn, words *hq, words *hn,
                                     words prefer_left, words *planes) {
    words x = eq | *hn;
    words d0 = (((x & *vp) + *vp) ^ *vp) | x | *vn;
    words q = (d0 | *vp) & ~*vn, n = *vp & d0;
    words q_above = (q + q) | *hq, n_above = (n + n) | *hn;
    *vp = n_above | (q_above & ~d0);
    *vn = d0 & ~q_above;
    *hq = q >> 63;
    *hn = n >> 63;
    if (planes) {
        planes[0] = d0 & ~eq;
        planes[1] = (((q & prefer_left) | (*vp & ~prefer_left)) & ~eq) | ~d0;
    }
}

/* One block of LANES different pairs, a pair in each lane.
 *
 * eq holds LANES words for each column. carries holds hq and hn for each column: it is read
 * unless this is the top block, and written for the block below. */
TARGET static void NAME(sweep_pairs)(const uint64_t *eq, ptrdiff_t columns, int top,
                                     const uint64_t *prefer_left, uint64_t *carries,
                                     uint64_t *planes) {
    const words zero = SPREAD(0), preference = *(const words *)prefer_left;
    words vp = ~zero, vn = zero;
    words *carry = (words *)carries;
    for (ptrdiff_t j = 0; j < columns; j++) {
        words hq = top ? zero : carry[2 * j], hn = top ? zero : carry[2 * j + 1];
        NAME(step)(((const words *)eq)[j], &vp, &vn, &hq, &hn, preference,
                   (words *)planes + 2 * j);
        carry[2 * j] = hq;
        carry[2 * j + 1] = hn;
    }
}

#if LANES > 1
/* Every bit at or below the highest set bit. */
TARGET static inline words NAME(fill_down)(words x) {
#if LANES == 8
    return (words)_mm512_srlv_epi64((__m512i)~SPREAD(0), _mm512_lzcnt_epi64((__m512i)x));
#else
    x |= x >> 1, x |= x >> 2, x |= x >> 4, x |= x >> 8, x |= x >> 16;
    return x | x >> 32;
#endif
}

/* Walk back through one block of `sweep_pairs` in every lane at once, only counting.
 *
 * In each column a walk goes up past the cells that say so, then leaves by a diagonal or to the
 * left. That takes no branch, where a walk cell by cell mispredicts every gap. `rows` has the bits
 * of the rows still ahead. A lane joins with `entry` for those when its column comes up. */
TARGET static void NAME(walk_pairs)(const uint64_t *planes, const uint64_t *entry, Walks *walks) {
    const words start = *(words *)walks->column, entry_rows = *(const words *)entry;
    words column = start, rows = SPREAD(0);
    words substitutions = *(words *)walks->substitutions, lefts = *(words *)walks->lefts;
    uint64_t j = 0, last_to_join = UINT64_MAX;
    for (int lane = 0; lane < LANES; lane++) {
        if (entry[lane] && start[lane] > j) j = start[lane];
        if (entry[lane] && start[lane] < last_to_join) last_to_join = start[lane];
    }
    for (; j > 0; j--) {
        words gap = ((const words *)planes)[2 * j - 2], kind = ((const words *)planes)[2 * j - 1];
        rows |= entry_rows & (words)(start == j);
        words ahead = NAME(fill_down)(rows & ~(gap & kind)), cell = ahead ^ (ahead >> 1);
        rows = (ahead >> 1) | (cell & gap);
        /* A true comparison is -1. */
        column += (words)(ahead != 0);
        lefts -= (words)((cell & gap) != 0);
        substitutions -= (words)((cell & kind) != 0);
        if (j % 16 == 0 && j <= last_to_join) {
            uint64_t walking = 0;
            for (int lane = 0; lane < LANES; lane++) walking |= rows[lane];
            if (!walking) break;
        }
    }
    *(words *)walks->column = column;
    *(words *)walks->substitutions = substitutions;
    *(words *)walks->lefts = lefts;
}
#endif

/* A strip of LANES consecutive blocks of one pair, along anti-diagonals, as in A*PA2 (Groot
 * Koerkamp, WABI 2024): at step t, lane l is in column t - l, so the block above it is one
 * column ahead and has its carry ready. A lane that has not started sees no match and no carry,
 * which leaves its state as it is.
 *
 * masks[slots[unit]] holds the LANES match words of a unit. Three delay lines of 1, 2 and 4 steps
 * skew them, which costs far less than a gather.
 *
 * deltas holds the horizontal differences (-1, 0, 1) above the strip, and receives those below.
 * planes is NULL, or has room for width + LANES - 1 steps. */
TARGET static void NAME(sweep_strip)(const uint64_t *masks, const uint64_t *slots,
                                     const uint32_t *units, ptrdiff_t width, int8_t *deltas,
                                     uint64_t prefer_left, uint64_t *planes) {
    static const uint64_t hq_of[] = {1, 1, 0}, hn_of[] = {1, 0, 0};
    const words zero = SPREAD(0), preference = SPREAD(prefer_left);
    words vp = ~zero, vn = zero, hq = SPREAD(1), hn = zero;
    words a1 = zero, b1 = zero, b2 = zero, c1 = zero, c2 = zero, c3 = zero, c4 = zero;
    for (ptrdiff_t t = 0; t < width + LANES - 1; t++) {
        ptrdiff_t j = t < width ? t : width - 1; /* past the end, lane 0 computes nothing used */
        words a = ((const words *)masks)[slots[units[j]]];
        words b = LAG_1(a, a1), c = LAG_2(b, b2), eq = LAG_4(c, c4);
        a1 = a, b2 = b1, b1 = b, c4 = c3, c3 = c2, c2 = c1, c1 = c;
        hq = PUSH(SPREAD(hq_of[deltas[j] + 1]), hq);
        hn = PUSH(SPREAD(hn_of[deltas[j] + 1]), hn);
        NAME(step)(eq, &vp, &vn, &hq, &hn, preference, planes ? (words *)planes + 2 * t : NULL);
        if (t >= LANES - 1) deltas[t - (LANES - 1)] = (int8_t)(1 - LANE(hq + hn, LANES - 1));
    }
}

#undef words
#undef LANE
#undef SPREAD
#undef PUSH
#undef LAG_1
#undef LAG_2
#undef LAG_4
#undef LANES
#undef NAME
#undef TARGET
