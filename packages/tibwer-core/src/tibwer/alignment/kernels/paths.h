/* Builds the kernels for each instruction set, and tells which of them this processor runs. */

#include <stddef.h>
#include <stdint.h>

enum { MAX_LANES = 16, MAX_PATHS = 4 };

typedef struct {
    uint64_t column[MAX_LANES], substitutions[MAX_LANES], lefts[MAX_LANES];
} Walks;

typedef struct {
    const char *name;
    int lanes;
    void (*sweep_windows)(const uint64_t *, ptrdiff_t, const uint64_t *, const uint64_t *,
                          uint64_t *);
    void (*sweep_pairs)(const uint64_t *, ptrdiff_t, const uint64_t *, uint64_t *, uint64_t *);
    void (*sweep_strip)(const uint64_t *, const uint32_t *, ptrdiff_t, int8_t *, uint64_t,
                        uint64_t *);
    void (*walk_pairs)(const uint64_t *, const uint64_t *, int, Walks *); /* NULL without vectors */
} Path;

#if defined(__has_builtin) && !defined(_MSC_VER)
#if __has_builtin(__builtin_shufflevector) && defined(__x86_64__)
#include <immintrin.h>
#define X86_VECTORS
#define BASELINE "sse2"
#elif __has_builtin(__builtin_shufflevector) && defined(__aarch64__)
#define BASELINE "neon"
#endif
#endif

#ifdef _MSC_VER
#define INLINE static __forceinline
#else
#define INLINE static inline __attribute__((always_inline))
#endif

#define WIDTH 1
#define NAME(x) x##_1
#define TARGET
#include "kernels.h"

#ifdef BASELINE
#define WIDTH 2
#define NAME(x) x##_2
#define TARGET
#include "kernels.h"
#endif

#ifdef X86_VECTORS
#define WIDTH 4
#define NAME(x) x##_4
#define TARGET __attribute__((target("avx2")))
#include "kernels.h"

#define WIDTH 8
#define NAME(x) x##_8
#define TARGET __attribute__((target("avx512cd,avx512dq,avx512vl")))
#include "kernels.h"
#endif

#define PATH(name, width, walk) \
    (Path){name, 2 * width, sweep_windows_##width, sweep_pairs_##width, sweep_strip_##width, walk}

/* Fill paths, slowest first, and return how many there are. */
static int find_paths(Path *paths) {
    int found = 0;
    paths[found++] = PATH("off", 1, NULL);
#ifdef BASELINE
    paths[found++] = PATH(BASELINE, 2, walk_pairs_2);
#endif
#ifdef X86_VECTORS
    int avx2 = found;
    if (__builtin_cpu_supports("avx2")) paths[found++] = PATH("avx2", 4, walk_pairs_4);
    if (__builtin_cpu_supports("avx512cd") && __builtin_cpu_supports("avx512dq") &&
        __builtin_cpu_supports("avx512vl"))
        paths[found++] = PATH("avx512", 8, walk_pairs_8);
    /* The first processors with AVX-512, which lack VBMI, lower their clock to run it. */
    if (found == avx2 + 2 && !__builtin_cpu_supports("avx512vbmi")) {
        Path faster = paths[avx2];
        paths[avx2] = paths[avx2 + 1];
        paths[avx2 + 1] = faster;
    }
#endif
    return found;
}
