"""Move a node's left rows to the front of its list. Both sides stay in ascending order."""

from libc.string cimport memcpy

from ..common.sort cimport count_below
from ..common.threads cimport ThreadPool
from ..common.types cimport intp, prefetch, u8, u32
from .quantise cimport MAX_PARTS, PART_ROWS

cdef enum:
    AHEAD = 32  # rows, by which memory is asked for

ctypedef struct Parts:
    const Partition* partition
    intp count
    intp* n_left  # by part; afterwards, in all parts before it


cdef intp partition_rows(const Partition* partition, ThreadPool threads, bint parallel) noexcept nogil:
    """Returns the number of left rows."""
    cdef intp counts[MAX_PARTS + 1]
    cdef Parts parts = Parts(partition, min(threads.size, partition.n // PART_ROWS, MAX_PARTS), &counts[0])
    cdef intp i, n_left = 0
    if not parallel or parts.count < 2:
        n_left = divide(partition, 0, partition.n, partition.rows)
        memcpy(partition.rows + n_left, partition.right, (partition.n - n_left) * sizeof(u32))
        return n_left
    threads.run_ranges(divide_parts, &parts, parts.count, True)
    for i in range(parts.count):
        counts[i], n_left = n_left, n_left + counts[i]
    counts[parts.count] = n_left
    threads.run_ranges(join_parts, &parts, parts.count, True)
    return n_left


cdef inline intp start_of(const Parts* parts, intp part) noexcept nogil:
    return parts.partition.n * part // parts.count


cdef void divide_parts(void* context, intp first, intp end, int thread) noexcept nogil:
    cdef Parts* parts = <Parts*>context
    cdef intp part, start
    for part in range(first, end):
        start = start_of(parts, part)
        # The first part's left rows are in their place already.
        parts.n_left[part] = divide(
            parts.partition, start, start_of(parts, part + 1) - start,
            parts.partition.left + start if part else parts.partition.rows,
        )


cdef void join_parts(void* context, intp first, intp end, int thread) noexcept nogil:
    cdef Parts* parts = <Parts*>context
    cdef const Partition* partition = parts.partition
    cdef intp part, start, before, n_left
    for part in range(first, end):
        start, before = start_of(parts, part), parts.n_left[part]
        n_left = parts.n_left[part + 1] - before
        if part:
            memcpy(partition.rows + before, partition.left + start, n_left * sizeof(u32))
        memcpy(
            partition.rows + parts.n_left[parts.count] + start - before, partition.right + start,
            (start_of(parts, part + 1) - start - n_left) * sizeof(u32),
        )


cdef intp divide(const Partition* partition, intp start, intp n, u32* left) noexcept nogil:
    cdef const u32* rows = partition.rows + start
    cdef const u8* codes = partition.feature.codes
    cdef const u8* goes_left = partition.goes_left
    cdef u32* right = partition.right + start
    cdef intp i, is_left, n_left = 0, stride = partition.feature.stride
    cdef u32 row
    for i in range(n):
        row = rows[i]
        if codes != NULL:
            prefetch(codes + rows[i + AHEAD] * stride)
            is_left = goes_left[codes[row * stride]]
        else:
            is_left = goes_left[listed_bin(partition, row)]
        left[n_left] = right[i - n_left] = row
        n_left += is_left
    return n_left


cdef inline intp listed_bin(const Partition* partition, u32 row) noexcept nogil:
    cdef const Feature* feature = partition.feature
    cdef const u32* cells = partition.segment.cells + partition.segment.row_starts[row]
    cdef intp n = partition.segment.row_starts[row + 1] - partition.segment.row_starts[row]
    cdef intp at = count_below(cells, n, feature.first_cell) if n else 0
    cdef intp b = cells[at] - feature.first_cell
    return b if (at < n) & (b < feature.n_bins) else feature.common_bin
