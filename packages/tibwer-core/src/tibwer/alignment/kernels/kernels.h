/* The kernels of the aligner, written once for any number of 64-bit lanes.
 *
 * paths.h includes this file once per instruction set, with WIDTH, NAME(x) and TARGET defined.
 * The lanes lie in two vectors of WIDTH words. A step is one long chain of dependent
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
 *    0    1    a match
 *    0    0    a substitution
 *    1    1    left
 *    1    0    up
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
#define LANES (2 * WIDTH)
#define EACH(p) for (int p = 0; p < 2; p++)
#define SHUFFLE __builtin_shufflevector

/* TURN moves every lane up by one, and the last to the front. FRONT takes lane 0 from a, and the
 * others from b. GATHER takes each lane l from the vector at(l). */
#if WIDTH == 8
#define TURN(v) SHUFFLE(v, v, 7, 0, 1, 2, 3, 4, 5, 6)
#define FRONT(a, b) SHUFFLE(a, b, 0, 9, 10, 11, 12, 13, 14, 15)
#define TWO(at, l) SHUFFLE(at(l), at(l + 1), 0, 9, 2, 11, 4, 13, 6, 15)
#define FOUR(at, l) SHUFFLE(TWO(at, l), TWO(at, l + 2), 0, 1, 10, 11, 4, 5, 14, 15)
#define GATHER(at) SHUFFLE(FOUR(at, 0), FOUR(at, 4), 0, 1, 2, 3, 12, 13, 14, 15)
#elif WIDTH == 4
#define TURN(v) SHUFFLE(v, v, 3, 0, 1, 2)
#define FRONT(a, b) SHUFFLE(a, b, 0, 5, 6, 7)
#define TWO(at, l) SHUFFLE(at(l), at(l + 1), 0, 5, 2, 7)
#define GATHER(at) SHUFFLE(TWO(at, 0), TWO(at, 2), 0, 1, 6, 7)
#elif WIDTH == 2
#define TURN(v) SHUFFLE(v, v, 1, 0)
#define FRONT(a, b) SHUFFLE(a, b, 0, 3)
#define GATHER(at) FRONT(at(0), at(1))
#else
#define TURN(v) (v)
#define FRONT(a, b) (a)
#define GATHER(at) at(0)
#endif

/* `up` has the cells from which a gap goes up rather than left. */
TARGET INLINE void NAME(store)(words *planes, words eq, words d0, words up) {
    words gap = d0 & ~eq;
    planes[0] = gap;
    planes[2] = d0 ^ (gap & up);
}

/* Advance each lane's block by one column. *hq and *hn enter as the horizontal difference above
 * the block, in bit 0, and leave as the difference in its last row. */
TARGET INLINE void NAME(step)(words eq, words *vp, words *vn, words *hq, words *hn,
                              words prefer_left, words *planes) {
    words x = eq | *hn;
    words d0 = (((x & *vp) + *vp) ^ *vp) | x | *vn;
    words q = (d0 | *vp) & ~*vn, n = *vp & d0;
    words q_above = (q + q) | *hq, n_above = (n + n) | *hn;
    *vp = n_above | (q_above & ~d0);
    *vn = d0 & ~q_above;
    *hq = q >> 63;
    *hn = n >> 63;
    if (planes) NAME(store)(planes, eq, d0, (q & prefer_left) | (*vp & ~prefer_left));
}

/* The window of LANES different pairs, a pair in each lane. A window is a block that moves down by
 * one row in each column (Hyyro, 2003), so bit r stays on one diagonal.
 *
 * eq holds LANES words for each column j, rotated left by j. `outside` has the bits that start
 * above the table, where each row is taken to be one less than the row above. */
TARGET static void NAME(sweep_windows)(const uint64_t *eq, ptrdiff_t columns,
                                       const uint64_t *outside, const uint64_t *prefer_left,
                                       uint64_t *planes) {
    words vp[2], vn[2], above[2];
    EACH(p) vn[p] = above[p] = ((const words *)outside)[p], vp[p] = ~vn[p];
    for (ptrdiff_t j = 0; j < columns; j++) EACH(p) {
        words x = ((const words *)eq)[2 * j + p], left = ((const words *)prefer_left)[p];
        x = (x >> (j & 63) | x << (-j & 63)) & ~above[p];
        above[p] >>= 1;
        words d0 = (((x & vp[p]) + vp[p]) ^ vp[p]) | x | vn[p];
        words q = (d0 | vp[p]) & ~vn[p], below = d0 >> 1;
        vp[p] = (vp[p] & d0) | (q & ~below);
        vn[p] = below & ~q;
        NAME(store)((words *)planes + 4 * j + p, x, d0, (q & left) | ((vp[p] << 1) & ~left));
    }
}

/* One block of LANES different pairs, a pair in each lane.
 *
 * eq holds LANES words for each column. carries holds hq and hn for each column: those above the
 * block, and afterwards those below it. */
TARGET static void NAME(sweep_pairs)(const uint64_t *eq, ptrdiff_t columns,
                                     const uint64_t *prefer_left, uint64_t *carries,
                                     uint64_t *planes) {
    const words zero = SPREAD(0);
    words vp[2], vn[2], preference[2];
    EACH(p) vp[p] = ~zero, vn[p] = zero, preference[p] = ((const words *)prefer_left)[p];
    for (ptrdiff_t j = 0; j < columns; j++) EACH(p) {
        words *carry = (words *)carries + 4 * j + p;
        words hq = carry[0], hn = carry[2];
        NAME(step)(((const words *)eq)[2 * j + p], &vp[p], &vn[p], &hq, &hn, preference[p],
                   (words *)planes + 4 * j + p);
        carry[0] = hq;
        carry[2] = hn;
    }
}

#if WIDTH > 1
/* Every bit at or below the highest set bit. */
TARGET INLINE words NAME(fill_down)(words x) {
#if WIDTH == 8
    return (words)_mm512_srlv_epi64((__m512i)~SPREAD(0), _mm512_lzcnt_epi64((__m512i)x));
#else
    x |= x >> 1, x |= x >> 2, x |= x >> 4, x |= x >> 8, x |= x >> 16;
    return x | x >> 32;
#endif
}

TARGET INLINE void NAME(walk)(const uint64_t *planes, const uint64_t *entry, int window,
                              Walks *walks) {
    const words *start = (const words *)walks->column;
    words rows[2], idle[2], no_left[2], no_substitution[2];
    EACH(p) rows[p] = idle[p] = no_left[p] = no_substitution[p] = SPREAD(0);
    uint64_t steps = 0, j = 0, last_to_join = UINT64_MAX;
    for (int lane = 0; lane < LANES; lane++) {
        if (entry[lane] && walks->column[lane] > j) j = walks->column[lane];
        if (entry[lane] && walks->column[lane] < last_to_join) last_to_join = walks->column[lane];
    }
    for (; j > 0; j--) {
        if (j >= last_to_join)
            EACH(p) rows[p] |= ((const words *)entry)[p] & (words)(start[p] == j);
        EACH(p) {
            const words *plane = (const words *)planes + 4 * (j - 1) + p;
            words gap = plane[0], kind = plane[2];
            words ahead = NAME(fill_down)(rows[p] & ~(gap & ~kind)), cell = ahead ^ (ahead >> 1);
            words left = cell & gap;
            rows[p] = window ? ahead | left << 1 : ahead >> 1 | left;
            /* A true comparison is -1, and only equality takes a single instruction. */
            if (!window) idle[p] -= (words)(ahead == 0);
            no_left[p] -= (words)(left == 0);
            no_substitution[p] -= (words)((cell & ~kind) == 0);
        }
        steps++;
        if (!window && j % 16 == 0 && j <= last_to_join) {
            uint64_t walking = 0;
            for (int lane = 0; lane < WIDTH; lane++) walking |= (rows[0] | rows[1])[lane];
            if (!walking) break;
        }
    }
    EACH(p) {
        ((words *)walks->column)[p] = window ? SPREAD(0) : start[p] - (steps - idle[p]);
        ((words *)walks->substitutions)[p] += steps - no_substitution[p];
        ((words *)walks->lefts)[p] += steps - no_left[p];
    }
}

/* Walk back through a window, or one block of `sweep_pairs`, in every lane at once, only counting.
 *
 * In each column a walk goes up past the cells that say so, then leaves by a diagonal or to the
 * left. That takes no branch, where a walk cell by cell mispredicts every gap. `rows` has the bits
 * of the rows still ahead. A lane joins with `entry` for those when its column comes up. */
TARGET static void NAME(walk_pairs)(const uint64_t *planes, const uint64_t *entry, int window,
                                    Walks *walks) {
    if (window) NAME(walk)(planes, entry, 1, walks);
    else NAME(walk)(planes, entry, 0, walks);
}
#endif

TARGET INLINE void NAME(strip)(const uint64_t *masks, const uint32_t *slots, ptrdiff_t width,
                               int8_t *deltas, uint64_t prefer_left, uint64_t *planes) {
    /* hq and hn, by the low bits of a difference. */
    static const uint64_t above[4][2][WIDTH] = {{{1}, {0}}, {{0}, {0}}, {{0}, {0}}, {{1}, {1}}};
    const words zero = SPREAD(0), preference = SPREAD(prefer_left);
    words vp[2], vn[2], hq[2], hn[2], late = zero;
    EACH(p) vp[p] = ~zero, vn[p] = zero, hq[p] = SPREAD(1), hn[p] = zero;
    for (ptrdiff_t t = 0; t < width + LANES - 1; t++) {
        const words *carry = (const words *)above[deltas[t] & 3];
        words q = FRONT(carry[0], hq[0]), n = FRONT(carry[1], hn[0]), eq[2];
        EACH(p) {
#define MASKS(lane) ((const words *)(masks + slots[t - 2 * (lane)]))[p]
            eq[p] = GATHER(MASKS);
        }
        words *plane = planes ? (words *)planes + 4 * t : NULL;
        NAME(step)(eq[0], &vp[0], &vn[0], &q, &n, preference, plane);
        NAME(step)(late, &vp[1], &vn[1], &hq[1], &hn[1], preference, planes ? plane + 1 : NULL);
        hq[0] = TURN(hq[1]), hn[0] = TURN(hn[1]);
        hq[1] = q, hn[1] = n, late = eq[1];
        if (t >= LANES - 1) deltas[t - (LANES - 1)] = (int8_t)(1 - LANE(hq[0] + hn[0], 0));
    }
}

/* A strip of LANES consecutive blocks of one pair, along anti-diagonals, as in A*PA2 (Groot
 * Koerkamp, WABI 2024): at step t, block b is in column t - b, so the block above it is one
 * column ahead and has its carry ready. The even blocks lie in the first vector and the odd ones
 * in the second, so that only half of the carries change lanes. A block that has not started sees
 * no match and no carry, which leaves its state as it is. One that has finished computes nothing
 * that is used.
 *
 * masks + slots[j] has the LANES match words of column j. For LANES columns on either side, it
 * must match nothing. deltas holds the horizontal differences (-1, 0, 1) above the strip, then
 * LANES spare bytes, and receives the differences below. planes is NULL, or has room for
 * width + LANES - 1 steps. */
TARGET static void NAME(sweep_strip)(const uint64_t *masks, const uint32_t *slots, ptrdiff_t width,
                                     int8_t *deltas, uint64_t prefer_left, uint64_t *planes) {
    /* Constants let the compiler drop what each case does not need. */
    if (!planes) NAME(strip)(masks, slots, width, deltas, 0, NULL);
    else if (prefer_left) NAME(strip)(masks, slots, width, deltas, UINT64_MAX, planes);
    else NAME(strip)(masks, slots, width, deltas, 0, planes);
}

#undef words
#undef LANE
#undef SPREAD
#undef LANES
#undef EACH
#undef SHUFFLE
#undef TURN
#undef FRONT
#undef TWO
#undef FOUR
#undef GATHER
#undef MASKS
#undef WIDTH
#undef NAME
#undef TARGET
