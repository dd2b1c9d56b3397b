/* The kernels of the aligner, written once for any number of 64-bit lanes.
 *
 * paths.h includes this file once per instruction set, with WIDTH, PARTS, NAME(x) and TARGET
 * defined. The lanes lie in PARTS vectors of WIDTH words. A step is one long chain of dependent
 * instructions, so a second vector beside the first costs little time.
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

#if WIDTH == 1
typedef uint64_t NAME(words);
#define LANE(v, lane) (v)
#define SPREAD(x) (x)
#else
typedef uint64_t NAME(words) __attribute__((vector_size(8 * WIDTH), aligned(8), may_alias));
#define LANE(v, lane) (v)[lane]
#define SPREAD(x) ((words){0} + (x))
#endif
#define words NAME(words)
#define LANES (PARTS * WIDTH)
#define EACH(p) for (int p = 0; p < PARTS; p++)

/* PUSH moves every lane of v up by one and takes lane 0 from the last lane of first.
 * LAG_n takes the lanes whose index has bit n set from old, and the others from now. */
#if WIDTH == 8
#define PUSH(first, v) __builtin_shufflevector(first, v, 7, 8, 9, 10, 11, 12, 13, 14)
#define LAG_1(now, old) __builtin_shufflevector(now, old, 0, 9, 2, 11, 4, 13, 6, 15)
#define LAG_2(now, old) __builtin_shufflevector(now, old, 0, 1, 10, 11, 4, 5, 14, 15)
#define LAG_4(now, old) __builtin_shufflevector(now, old, 0, 1, 2, 3, 12, 13, 14, 15)
#elif WIDTH == 4
#define PUSH(first, v) __builtin_shufflevector(first, v, 3, 4, 5, 6)
#define LAG_1(now, old) __builtin_shufflevector(now, old, 0, 5, 2, 7)
#define LAG_2(now, old) __builtin_shufflevector(now, old, 0, 1, 6, 7)
#define LAG_4(now, old) ((void)(old), now)
#elif WIDTH == 2
#define PUSH(first, v) __builtin_shufflevector(first, v, 1, 2)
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
        planes[PARTS] = (((q & prefer_left) | (*vp & ~prefer_left)) & ~eq) | ~d0;
    }
}

/* One block of LANES different pairs, a pair in each lane.
 *
 * eq holds LANES words for each column. carries holds hq and hn for each column: it is read
 * unless this is the top block, and written for the block below. */
TARGET static void NAME(sweep_pairs)(const uint64_t *eq, ptrdiff_t columns, int top,
                                     const uint64_t *prefer_left, uint64_t *carries,
                                     uint64_t *planes) {
    const words zero = SPREAD(0);
    words vp[PARTS], vn[PARTS], preference[PARTS];
    EACH(p) vp[p] = ~zero, vn[p] = zero, preference[p] = ((const words *)prefer_left)[p];
    for (ptrdiff_t j = 0; j < columns; j++) EACH(p) {
        words *carry = (words *)carries + 2 * PARTS * j + p;
        words hq = top ? zero : carry[0], hn = top ? zero : carry[PARTS];
        NAME(step)(((const words *)eq)[PARTS * j + p], &vp[p], &vn[p], &hq, &hn, preference[p],
                   (words *)planes + 2 * PARTS * j + p);
        carry[0] = hq;
        carry[PARTS] = hn;
    }
}

#if WIDTH > 1
/* Every bit at or below the highest set bit. */
TARGET static inline words NAME(fill_down)(words x) {
#if WIDTH == 8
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
    const words *start = (const words *)walks->column;
    words column[PARTS], rows[PARTS], substitutions[PARTS], lefts[PARTS];
    EACH(p) column[p] = start[p], rows[p] = substitutions[p] = lefts[p] = SPREAD(0);
    uint64_t j = 0, last_to_join = UINT64_MAX;
    for (int lane = 0; lane < LANES; lane++) {
        if (entry[lane] && walks->column[lane] > j) j = walks->column[lane];
        if (entry[lane] && walks->column[lane] < last_to_join) last_to_join = walks->column[lane];
    }
    for (; j > 0; j--) {
        words walking = SPREAD(0);
        EACH(p) {
            const words *plane = (const words *)planes + 2 * PARTS * (j - 1) + p;
            words gap = plane[0], kind = plane[PARTS];
            rows[p] |= ((const words *)entry)[p] & (words)(start[p] == j);
            words ahead = NAME(fill_down)(rows[p] & ~(gap & kind)), cell = ahead ^ (ahead >> 1);
            walking |= rows[p] = (ahead >> 1) | (cell & gap);
            /* A true comparison is -1. */
            column[p] += (words)(ahead != 0);
            lefts[p] -= (words)((cell & gap) != 0);
            substitutions[p] -= (words)((cell & kind) != 0);
        }
        if (j % 16 == 0 && j <= last_to_join) {
            uint64_t any = 0;
            for (int lane = 0; lane < WIDTH; lane++) any |= walking[lane];
            if (!any) break;
        }
    }
    EACH(p) {
        ((words *)walks->column)[p] = column[p];
        ((words *)walks->substitutions)[p] += substitutions[p];
        ((words *)walks->lefts)[p] += lefts[p];
    }
}
#endif

/* Delay word l of a stream of vectors by l steps. Three delay lines of 1, 2 and 4 steps, kept in
 * `past`, cost far less than a gather. */
TARGET static inline words NAME(skew)(words a, words past[7]) {
    words b = LAG_1(a, past[0]), c = LAG_2(b, past[2]), skewed = LAG_4(c, past[6]);
    past[0] = a;
    past[2] = past[1], past[1] = b;
    past[6] = past[5], past[5] = past[4], past[4] = past[3], past[3] = c;
    return skewed;
}

/* A strip of LANES consecutive blocks of one pair, along anti-diagonals, as in A*PA2 (Groot
 * Koerkamp, WABI 2024): at step t, lane l is in column t - l, so the block above it is one
 * column ahead and has its carry ready. A lane that has not started sees no match and no carry,
 * which leaves its state as it is. One that has finished computes nothing that is used.
 *
 * masks[slots[unit]] holds the LANES match words of a unit, and masks[0] matches nothing.
 * deltas holds the horizontal differences (-1, 0, 1) above the strip, and receives those below.
 * planes is NULL, or has room for width + LANES - 1 steps. */
TARGET static void NAME(sweep_strip)(const uint64_t *masks, const uint64_t *slots,
                                     const uint32_t *units, ptrdiff_t width, int8_t *deltas,
                                     uint64_t prefer_left, uint64_t *planes) {
    static const uint64_t hq_of[] = {1, 1, 0}, hn_of[] = {1, 0, 0};
    const words zero = SPREAD(0), preference = SPREAD(prefer_left);
    words vp[PARTS], vn[PARTS], hq[PARTS], hn[PARTS], past[PARTS][7] = {0};
    EACH(p) vp[p] = ~zero, vn[p] = zero, hq[p] = SPREAD(1), hn[p] = zero;
    for (ptrdiff_t t = 0; t < width + LANES - 1; t++) {
        for (int p = PARTS - 1; p > 0; p--)
            hq[p] = PUSH(hq[p - 1], hq[p]), hn[p] = PUSH(hn[p - 1], hn[p]);
        int above = deltas[t < width ? t : width - 1] + 1;
        hq[0] = PUSH(SPREAD(hq_of[above]), hq[0]), hn[0] = PUSH(SPREAD(hn_of[above]), hn[0]);
        EACH(p) {
            ptrdiff_t j = t - p * WIDTH;
            uint64_t slot = 0 <= j && j < width ? slots[units[j]] : 0;
            words eq = NAME(skew)(((const words *)masks)[PARTS * slot + p], past[p]);
            NAME(step)(eq, &vp[p], &vn[p], &hq[p], &hn[p], preference,
                       planes ? (words *)planes + 2 * PARTS * t + p : NULL);
        }
        words below = hq[PARTS - 1] + hn[PARTS - 1];
        if (t >= LANES - 1) deltas[t - (LANES - 1)] = (int8_t)(1 - LANE(below, WIDTH - 1));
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
#undef EACH
#undef WIDTH
#undef PARTS
#undef NAME
#undef TARGET
