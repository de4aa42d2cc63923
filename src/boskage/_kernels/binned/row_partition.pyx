"""Move a node's left rows to the front of its list. Both sides stay in ascending order."""

from libc.math cimport NAN
from libc.string cimport memcpy, memset

from ..common.sort cimport count_below
from ..common.threads cimport ThreadPool
from ..common.types cimport intp, u8, u32
from ..tree.nodes cimport Node, goes_right
from .quantise cimport MAX_PARTS, PART_ROWS

cdef extern from *:
    """
    #if DISPATCH
    #include <immintrin.h>
    __attribute__((target("avx2,popcnt"))) static Py_ssize_t separate_vectors(
        const uint32_t* rows, const uint8_t* goes_left, Py_ssize_t n, const uint32_t* orders,
        uint32_t* left, uint32_t* right
    ) {
        Py_ssize_t n_left = 0;
        for (Py_ssize_t i = 0; i < n; i += 8) {
            int mask = _mm_movemask_epi8(_mm_slli_epi16(_mm_loadu_si64(goes_left + i), 7));
            __m256i eight = _mm256_loadu_si256((void*)(rows + i));
            #define KEEP(mask, to) _mm256_storeu_si256((void*)(to), _mm256_permutevar8x32_epi32( \
                eight, _mm256_loadu_si256((void*)(orders + 8 * (mask)))))
            KEEP(mask, left + n_left);
            KEEP(mask ^ 255, right + i - n_left);
            n_left += __builtin_popcount(mask);
        }
        return n_left;
    }
    #define CAN_PERMUTE __builtin_cpu_supports("avx2")
    #else
    #define separate_vectors(rows, goes_left, n, orders, left, right) 0
    #define CAN_PERMUTE 0
    #endif
    """
    bint CAN_PERMUTE
    intp separate_vectors(const u32*, const u8*, intp, const u32*, u32*, u32*) noexcept nogil

cdef enum:
    BLOCK_ROWS = 1024

cdef u32 orders[256][8]  # for each mask, the places of its bits first
for mask in range(256):
    orders[mask] = sorted(range(8), key=lambda place: not mask >> place & 1)

ctypedef struct Parts:
    const Partition* partition
    intp count
    intp* n_left  # by part; afterwards, in all parts before it


cdef void mark_left_bins(
    const Feature* feature, const Node* node, const u32* levels, u8* goes_left
) noexcept nogil:
    """A bin of numbers goes where its upper edge does."""
    cdef intp b, half, first = feature.has_missing, n = feature.n_bins - first
    goes_left[0] = not goes_right(node, levels, NAN)
    if feature.categorical:
        for b in range(first, feature.n_bins):
            goes_left[b] = not goes_right(node, levels, b - 1)
        return
    b = first
    while n > 1:
        half = n // 2
        b += half * (feature.edges[b + half - 1] <= node.threshold)
        n -= half
    b += feature.edges[b] <= node.threshold
    memset(goes_left + first, True, b - first)
    memset(goes_left + b, False, feature.n_bins - b)


cdef intp partition_rows(
    const Partition* partition, ThreadPool threads, bint parallel
) noexcept nogil:
    """Returns the number of left rows."""
    cdef intp counts[MAX_PARTS + 1]
    cdef Parts parts = Parts(
        partition, min(threads.size, partition.n // PART_ROWS, MAX_PARTS), &counts[0]
    )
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
    """Looking up sides and moving rows are each faster in a loop of their own."""
    cdef u8 sides[BLOCK_ROWS]
    cdef const u32* rows = partition.rows + start
    cdef u32* right = partition.right + start
    cdef intp size, done = 0, n_left = 0
    while done < n:
        size = min(n - done, <intp>BLOCK_ROWS)
        look_up_sides(partition, rows + done, size, sides)
        n_left += separate(rows + done, sides, size, left + n_left, right + done - n_left)
        done += size
    return n_left


cdef inline void look_up_sides(
    const Partition* partition, const u32* rows, intp n, u8* sides
) noexcept nogil:
    cdef const u8* codes = partition.feature.codes
    cdef const u32* wide_codes = partition.feature.wide_codes
    cdef const u8* goes_left = partition.goes_left
    cdef intp i, stride = partition.feature.stride
    if partition.feature.rows != NULL and mark_stored(partition, rows, n, sides):
        return
    if codes == NULL:
        for i in range(n):
            sides[i] = goes_left[wide_codes[rows[i]]]
    elif partition.feature.rows != NULL:
        for i in range(n):
            sides[i] = goes_left[listed_bin(partition, rows[i])]
    else:
        for i in range(n):
            sides[i] = goes_left[codes[rows[i] * stride]]


cdef bint mark_stored(
    const Partition* partition, const u32* rows, intp n, u8* sides
) noexcept nogil:
    """If a sparse column stores few values in the range of these rows, seek only theirs."""
    cdef const Feature* feature = partition.feature
    cdef intp i, at, first = count_below(feature.rows, feature.n_stored, rows[0])
    cdef intp end = count_below(feature.rows, feature.n_stored, <intp>rows[n - 1] + 1)
    if 2 * (end - first) > n:
        return False
    memset(sides, partition.goes_left[feature.common_bin], n)
    for i in range(first, end):
        at = count_below(rows, n, feature.rows[i])
        if rows[at] == feature.rows[i]:
            sides[at] = partition.goes_left[feature.codes[i]]
    return True


cdef inline intp separate(
    const u32* rows, const u8* goes_left, intp n, u32* left, u32* right
) noexcept nogil:
    """Counts the left rows. Nothing is written past the place of the last row read."""
    cdef intp i, first = n - n % 8 if CAN_PERMUTE else 0
    cdef intp n_left = separate_vectors(
        rows, goes_left, first, &orders[0][0], left, right
    ) if first else 0
    cdef u32 row
    for i in range(first, n):
        left[n_left] = right[i - n_left] = row = rows[i]
        n_left += goes_left[i]
    return n_left


cdef inline intp listed_bin(const Partition* partition, u32 row) noexcept nogil:
    cdef const Feature* feature = partition.feature
    cdef const u32* cells = partition.segment.cells + partition.segment.row_starts[row]
    cdef intp n = partition.segment.row_starts[row + 1] - partition.segment.row_starts[row]
    cdef intp at = count_below(cells, n, feature.first_cell) if n else 0
    cdef intp b = cells[at] - feature.first_cell
    return b if (at < n) & (b < feature.n_bins) else feature.common_bin
