from libc.string cimport memcpy

from .types cimport bits_of, intp, u32, u64

# Sorts work on entries: a 32-bit key above a 32-bit index.

cdef void sort_entries(u64* entries, intp n, u64* spare) noexcept nogil
cdef void sort_wide(const u64* keys, intp n, u64* entries, u64* spare) noexcept nogil


cdef inline u64 entry(u32 key, intp index) noexcept nogil:
    return (<u64>key << 32) | <u64>index


cdef inline u32 key_of(u64 entry) noexcept nogil:
    return <u32>(entry >> 32)


cdef inline intp index_of(u64 entry) noexcept nogil:
    return <u32>entry


cdef inline u64 wide_key(double value) noexcept nogil:
    """An integer that orders as the value does, with NaN first and -0.0 equal to 0.0."""
    cdef u64 bits = bits_of(value + 0.0)
    bits ^= (0 - (bits >> 63)) | (1ULL << 63)
    return bits if value == value else 0


cdef inline u64 narrow_key(float value) noexcept nogil:
    """The same for a float, in the upper half alone, which sorts faster."""
    cdef u32 bits
    value += <float>0
    memcpy(&bits, &value, 4)
    bits ^= -(bits >> 31) | <u32>0x80000000U
    return entry(bits if value == value else 0, 0)


cdef inline intp count_below(const u32* numbers, intp n, intp limit) noexcept nogil:
    """Of at least one ascending number."""
    cdef intp first = 0
    while n > 1:
        first += (n // 2) * (numbers[first + n // 2 - 1] < limit)
        n -= n // 2
    return first + (numbers[first] < limit)
