# Number types and small helpers that every kernel uses.

from libc.stdint cimport int64_t, uint8_t, uint16_t, uint32_t, uint64_t
from libc.string cimport memcpy

ctypedef uint8_t u8
ctypedef uint16_t u16
ctypedef uint32_t u32
ctypedef uint64_t u64
ctypedef int64_t i64
ctypedef Py_ssize_t intp

ctypedef fused Number:
    float
    double

cdef extern from *:
    """
    #if defined(__x86_64__) && defined(__GLIBC__) && !defined(NO_DISPATCH) \
        && (__GNUC__ >= 12 || __clang_major__ >= 19)
    #define DISPATCH 1
    #define CLONED target_clones("default", "arch=x86-64-v3", "arch=x86-64-v4")
    #else
    #define DISPATCH 0
    #define CLONED
    #endif
    #if defined(__clang__)
    /* Its `flatten` goes only one call deep, and cannot be cloned. */
    #undef CYTHON_INLINE
    #define CYTHON_INLINE inline __attribute__((always_inline, unused))
    #define VECTORISED __attribute__((CLONED))
    #elif defined(__GNUC__) && !defined(NO_DISPATCH)
    #define VECTORISED __attribute__((flatten, CLONED))
    #else
    #define VECTORISED
    #endif
    #if !defined(__GNUC__) && defined(_M_X64)
    #include <xmmintrin.h>
    #define __builtin_prefetch(address) _mm_prefetch((const char*)(address), _MM_HINT_T0)
    #elif !defined(__GNUC__)
    #define __builtin_prefetch(address)
    #endif
    """
    # As a return type, compiles the function for each instruction set; the loader picks one.
    ctypedef void vectorised "VECTORISED void"
    # Arrays that overlap no other argument, so that loops over them need no run-time checks.
    ctypedef double* own_doubles "double* __restrict"
    ctypedef uint32_t* own_u32s "uint32_t* __restrict"
    void prefetch "__builtin_prefetch"(const void*) noexcept nogil

cdef enum Status:
    OK = 0
    OUT_OF_MEMORY
    INTERRUPTED

cdef enum:
    CACHE_LINE = 64
    LANES = 8  # doubles in the widest vector
    SLACK = 64  # spare elements after each scratch array, for whole vectors and looking ahead


cdef inline intp padded(intp n) noexcept nogil:
    return (n + LANES - 1) & ~(<intp>LANES - 1)


cdef inline u64 bits_of(double value) noexcept nogil:
    cdef u64 bits
    memcpy(&bits, &value, 8)
    return bits


cdef inline double from_bits(u64 bits) noexcept nogil:
    cdef double value
    memcpy(&value, &bits, 8)
    return value


cdef inline int bit_length(u64 value) noexcept nogil:
    """For values below 2**53, whose exponent as a double is exact."""
    return <int>(bits_of(<double><i64>value + 0.5) >> 52) - 1022


cdef inline u64 next_random(u64* state) noexcept nogil:
    """SplitMix64: any state, however regular, starts a good stream."""
    state[0] += 0x9E3779B97F4A7C15ULL
    cdef u64 z = state[0]
    z = (z ^ (z >> 30)) * 0xBF58476D1CE4E5B9ULL
    z = (z ^ (z >> 27)) * 0x94D049BB133111EBULL
    return z ^ (z >> 31)


cdef inline double random_fraction(u64* state) noexcept nogil:
    """Uniform in [0, 1)."""
    return <i64>(next_random(state) >> 11) * (1.0 / 9007199254740992.0)


cdef inline intp random_below(u64* state, intp n) noexcept nogil:
    return <intp>(random_fraction(state) * n)
