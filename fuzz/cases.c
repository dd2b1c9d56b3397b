/* Makes a batch of pairs from a fuzzer's bytes, and aligns it with the plain table of table.py.
 * In Python, either would take a hundred times as long as the aligner under test. */

#include <stdint.h>
#include <string.h>

enum { LONGEST = 1100, MOST_PAIRS = 40, BUDGET = 40000 };

static uint32_t texts[MOST_PAIRS][2][LONGEST], seed;
static int16_t table[(LONGEST + 1) * (LONGEST + 1)];

static uint32_t letter(int alphabet) {
    static const int sizes[] = {1, 2, 5, 400};
    seed = seed * 1664525 + 1013904223;
    return (seed >> 16) % sizes[alphabet];
}

static int least(int a, int b) { return a < b ? a : b; }

/* Write the edits from left to right, and return how many there are. */
static int align(const uint32_t *ref, int m, const uint32_t *hyp, int n, int deletion_first,
                 int32_t counts[4], int32_t (*edits)[3]) {
#define CELL(i, j) table[(i) * (n + 1) + (j)]
    for (int j = 0; j <= n; j++) CELL(0, j) = j;
    for (int i = 1; i <= m; i++) {
        CELL(i, 0) = i;
        for (int j = 1; j <= n; j++)
            CELL(i, j) = least(CELL(i - 1, j - 1) + (ref[i - 1] != hyp[j - 1]),
                               least(CELL(i - 1, j), CELL(i, j - 1)) + 1);
    }
    counts[0] = counts[1] = counts[2] = 0, counts[3] = m;
    for (int i = m, j = n, op; i || j;) {
        int cost = CELL(i, j), can_insert = j && cost == CELL(i, j - 1) + 1;
        int can_delete = i && cost == CELL(i - 1, j) + 1;
        if (i && j && cost == CELL(i - 1, j - 1) + (ref[i - 1] != hyp[j - 1])) {
            if (ref[--i] == hyp[--j]) continue;
            op = 0;
        } else if (can_insert && !(deletion_first && can_delete)) op = 1, j--;
        else op = 2, i--;
        counts[op]++;
        edits[cost - 1][0] = op, edits[cost - 1][1] = i, edits[cost - 1][2] = j;
    }
    return CELL(m, n);
}

/* Each byte adds a stretch to a pair (shared, one-sided or different), and may end the pair.
 * A batch ends when its tables exceed the budget. Returns the number of pairs. */
int make_case(const uint8_t *recipe, int size, int deletion_first, uint32_t *ids, int64_t *offsets,
              int32_t (*counts)[4], int32_t (*edits)[3]) {
    static const int stretches[] = {1, 1, 2, 3, 7, 31, 64, 200};
    int lengths[MOST_PAIRS][2] = {{0}}, pair = 0, cells = 0;
    seed = size;
    for (int k = 0; k < size; k++) {
        int *length = lengths[pair], byte = recipe[k], kind = byte >> 5 & 3;
        for (int step = 0; step < stretches[byte & 7]; step++) {
            uint32_t unit = letter(byte >> 3 & 3);
            if (kind != 1 && length[0] < LONGEST) texts[pair][0][length[0]++] = unit;
            if (kind == 3) unit = letter(byte >> 3 & 3);
            if (kind != 2 && length[1] < LONGEST) texts[pair][1][length[1]++] = unit;
        }
        if (byte < 128) continue;
        cells += length[0] * length[1];
        if (cells > BUDGET * (size % 8 ? 1 : 20) || pair + 1 == MOST_PAIRS) break;
        pair++;
    }
    int count = pair + 1;
    offsets[0] = 0;
    for (int k = 0; k < 2 * count; k++) {
        int length = lengths[k % count][k / count];
        memcpy(ids + offsets[k], texts[k % count][k / count], 4 * length);
        offsets[k + 1] = offsets[k] + length;
    }
    for (int k = 0; k < count; k++)
        edits += align(texts[k][1], lengths[k][1], texts[k][0], lengths[k][0], deletion_first,
                       counts[k], edits);
    return count;
}
