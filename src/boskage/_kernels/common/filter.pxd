# List the keys that lie in a range. Compilers do not find the instruction for it by themselves.

from .types cimport intp, u32

cdef extern from *:
    """
    #if DISPATCH
    #include <immintrin.h>
    __attribute__((target("avx512f,popcnt"), unused)) static Py_ssize_t pick_vectors(
        const uint32_t* keys, Py_ssize_t n, uint32_t low, uint32_t span, uint32_t* picked
    ) {
        Py_ssize_t count = 0;
        __m512i at = _mm512_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15);
        for (Py_ssize_t i = 0; i < n; i += 16, at = _mm512_add_epi32(at, _mm512_set1_epi32(16))) {
            __m512i above = _mm512_sub_epi32(_mm512_loadu_si512(keys + i), _mm512_set1_epi32(low));
            __mmask16 real = _mm512_cmplt_epu32_mask(at, _mm512_set1_epi32(n));
            __mmask16 inside = _mm512_mask_cmple_epu32_mask(real, above, _mm512_set1_epi32(span));
            _mm512_storeu_si512(picked + count, _mm512_mask_compress_epi32(at, inside, at));
            count += __builtin_popcount(inside);
        }
        return count;
    }
    #define CAN_COMPRESS __builtin_cpu_supports("avx512f")
    #else
    #define pick_vectors(keys, n, low, span, picked) 0
    #define CAN_COMPRESS 0
    #endif
    """
    bint CAN_COMPRESS
    intp pick_vectors(const u32* keys, intp n, u32 low, u32 span, u32* picked) noexcept nogil


cdef inline intp pick(const u32* keys, intp n, u32 low, u32 high, u32* picked) noexcept nogil:
    """List the places of the keys from `low` to `high`, which may wrap round, and count them.

    Both arrays need their slack.
    """
    cdef intp i, count = 0
    if CAN_COMPRESS:
        return pick_vectors(keys, n, low, high - low, picked)
    for i in range(n):
        picked[count] = i
        count += keys[i] - low <= high - low
    return count
