from libc.string cimport memcpy

from ..common.types cimport SLACK, bit_length, i64, intp, prefetch, u8, u32

cdef enum Storage:
    FLOAT64
    FLOAT32
    UINT8

ctypedef struct Column:
    # The values as the caller holds them. Thresholds are read from here, so they are exact.
    const char* data
    intp stride
    Storage storage
    intp length
    # Sparse columns only: the row of each value. One extra value, the last, stands for all zeros.
    const u32* rows
    # Dense ranks, each a field of the four bytes at ranks + row * rank_stride. Missing values, if
    # there are any, have rank 0.
    char* ranks
    intp rank_stride
    u32 shift
    u32 mask
    intp n_ranks
    bint has_missing
    bint categorical  # then a level's rank is its code + 1

ctypedef struct KeyRange:
    u32 low
    u32 high

ctypedef struct Table:
    Column* columns
    intp n_rows
    intp n_columns
    intp most_levels
    # Sparse tables only: the columns that each row stores.
    const i64* row_starts
    const u32* row_columns


cdef class Columns:
    cdef Table table
    cdef object arena, owners, rank_bytes


cdef inline double value_at(const Column* column, intp at) noexcept nogil:
    cdef const char* address = column.data + at * column.stride
    if column.storage == FLOAT32:
        return (<const float*>address)[0]
    if column.storage == FLOAT64:
        return (<const double*>address)[0]
    return (<const u8*>address)[0]


cdef inline u32 mask_for(intp n_ranks) noexcept nogil:
    return (1U << bit_length(n_ranks - 1)) - 1


cdef inline u32 word_at(const Column* column, intp at) noexcept nogil:
    cdef u32 word
    memcpy(&word, column.ranks + at * column.rank_stride, 4)
    return word


cdef inline u32 rank_at(const Column* column, intp at) noexcept nogil:
    return (word_at(column, at) >> column.shift) & column.mask


cdef inline void gather_ranks(
    const Column* column, const u32* at, intp n, u32* keys
) noexcept nogil:
    cdef Column source = column[0]  # a local copy stays in registers
    cdef intp i
    for i in range(n):
        keys[i] = rank_at(&source, at[i])


cdef inline void gather_values(
    const Column* column, const u32* at, intp n, double* values, intp step
) noexcept nogil:
    cdef Column source = column[0]
    cdef intp i
    for i in range(n):
        prefetch(source.data + at[i + SLACK] * source.stride)
        values[i * step] = value_at(&source, at[i])


cdef inline void widen(KeyRange* range_, const u32* keys, intp n) noexcept nogil:
    cdef u32 low = range_.low, high = range_.high
    cdef intp i
    for i in range(n):
        low = min(low, keys[i])
        high = max(high, keys[i])
    range_.low, range_.high = low, high
