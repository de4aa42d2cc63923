"""Fetch the ranks of some rows in several columns, which costs mostly waiting for memory."""

from ..common.types cimport intp, prefetch, u32, vectorised
from ..data.columns cimport Column, KeyRange, word_at
from .scan cimport Keys

cdef enum:
    BLOCK = 256  # rows, whose lines stay in cache from the first column to the last
    GROUP = 4  # columns read in one pass
    AHEAD = 48  # rows; the lists of rows have this much slack


cdef void gather_keys(
    const Column** columns, intp count, const u32* at, intp n, Keys** keys
) noexcept nogil:
    """Fill in each column's keys and their range."""
    cdef intp j, size, start = 0
    for j in range(count):
        keys[j].range = KeyRange(0xFFFFFFFFU, 0)
    order_by_address(columns, count, keys)
    while start < n:
        size, j = min(<intp>BLOCK, n - start), 0
        while j + GROUP <= count:
            read_words(columns + j, GROUP, at, start, size, keys + j)
            j += GROUP
        if j + 2 <= count:
            read_words(columns + j, 2, at, start, size, keys + j)
            j += 2
        if j < count:
            read_words(columns + j, 1, at, start, size, keys + j)
        unpack(columns, count, start, size, keys)
        start += BLOCK


cdef inline void order_by_address(const Column** columns, intp count, Keys** keys) noexcept nogil:
    """Then columns that share a cache line are read one after the other."""
    cdef intp i, j
    for i in range(1, count if count > 2 * GROUP else 0):
        j = i
        while j and columns[j - 1].ranks > columns[j].ranks:
            columns[j - 1], columns[j] = columns[j], columns[j - 1]
            keys[j - 1], keys[j] = keys[j], keys[j - 1]
            j -= 1


cdef inline void read_words(
    const Column** columns, intp count, const u32* at, intp start, intp n, Keys** keys
) noexcept nogil:
    cdef Column sources[GROUP]
    cdef u32* words[GROUP]
    cdef intp i, j, row, later
    for j in range(count):
        sources[j], words[j] = columns[j][0], keys[j].keys
    for i in range(start, start + n):
        row, later = at[i], at[i + AHEAD]
        for j in range(count):
            prefetch(sources[j].ranks + later * sources[j].rank_stride)
            words[j][i] = word_at(&sources[j], row)


cdef vectorised unpack(
    const Column** columns, intp count, intp start, intp n, Keys** keys
) noexcept nogil:
    cdef u32* words
    cdef u32 key, low, high, shift, mask
    cdef intp i, j
    for j in range(count):
        words, low, high = keys[j].keys + start, keys[j].range.low, keys[j].range.high
        shift, mask = columns[j].shift, columns[j].mask
        for i in range(n, n + 16):  # copies fill the last vector, and leave the range as it is
            words[i] = words[0]
        for i in range((n + 15) & ~15):
            words[i] = key = (words[i] >> shift) & mask
            low, high = min(low, key), max(high, key)
        keys[j].range = KeyRange(low, high)
