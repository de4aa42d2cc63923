"""Sum a node's rows into buckets of keys.

Additions to one cell must wait for each other. So where most rows have one key, such as a column's
zeros, they are passed over, and get what the others leave of the node's totals.
"""

from libc.string cimport memset

from ..common.filter cimport pick
from ..common.paths cimport COMMON_KEY, note_path
from ..common.tolerances cimport SUM_NOISE
from ..common.types cimport LANES, SLACK, intp, own_u32s, padded, u32, vectorised
from ..criteria.criterion cimport Buckets, Item, NodeView, Response, total_of_rows

cdef enum:
    BLOCK = 512  # rows handled at a time, in the first-level cache
    PROBES = 8
    NO_KEY = -1


cdef void fill_buckets(
    const NodeView* view, const u32* keys, u32 low, int shift, const Buckets* buckets,
    double* left_rows
) noexcept nogil:
    """Sum each response's rows into its cells, and count rows if leaves have a least size."""
    fill(view, keys, low, shift, buckets, left_rows)


cdef vectorised fill(
    const NodeView* view, const u32* keys, u32 low, int shift, const Buckets* buckets,
    double* left_rows
) noexcept nogil:
    cdef u32 counts[MAX_BUCKETS]
    cdef double* cells = buckets.cells
    cdef intp i, k, start = 0, total = 0, common = find_common(keys, view.n)
    memset(cells, 0, bucket_rows(view) * buckets.stride * sizeof(double))
    if view.min_rows > 1:
        memset(counts, 0, buckets.count * sizeof(u32))
    while start < view.n:
        add_block(view, keys, start, low, shift, common, buckets, counts)
        start += BLOCK
    for k in range(view.n_responses if common != NO_KEY else 0):
        add_rest(&view.responses[k], buckets, cells, bucket_of(common, low, shift))
        cells += rows_of(view, k) * buckets.stride
    for i in range(buckets.count if view.min_rows > 1 else 0):
        total += counts[i]
        left_rows[i] = total


cdef inline intp find_common(const u32* keys, intp n) noexcept nogil:
    """A key that half of the rows seem to have, or NO_KEY."""
    cdef u32 probes[PROBES]
    cdef intp i, j, matches
    if n < 8 * PROBES:
        return NO_KEY
    for i in range(PROBES):
        probes[i] = keys[i * n // PROBES]
    for i in range(3):
        matches = 0
        for j in range(PROBES):
            matches += probes[j] == probes[i]
        if 2 * matches > PROBES:
            note_path(COMMON_KEY)
            return probes[i]
    return NO_KEY


cdef inline void add_block(
    const NodeView* view, const u32* keys, intp start, u32 low, int shift, intp common,
    const Buckets* buckets, u32* counts,
) noexcept nogil:
    cdef u32 picked[BLOCK + SLACK]
    cdef u32 columns[BLOCK + SLACK]
    cdef double* cells = buckets.cells
    cdef intp i, k, size = min(<intp>BLOCK, view.n - start), n = size
    keys += start
    if common == NO_KEY:
        for i in range((n + 15) & ~15):
            columns[i] = bucket_of(keys[i], low, shift)
    else:
        n = pick(keys, size, common + 1, common - 1, picked)
        for i in range(n):
            columns[i] = bucket_of(keys[picked[i]], low, shift)
    for k in range(view.n_responses):
        if common == NO_KEY:
            add_all(&view.responses[k], start, n, columns, buckets.stride, cells)
        else:
            add_picked(&view.responses[k], start, picked, n, columns, buckets.stride, cells)
        cells += rows_of(view, k) * buckets.stride
    if view.min_rows > 1:
        for i in range(n):
            counts[columns[i]] += 1
        if common != NO_KEY:
            counts[bucket_of(common, low, shift)] += size - n


cdef inline void add_item(bint by_class, double* cells, intp place, Item item) noexcept nogil:
    cdef Item* cell = <Item*>cells + place
    if by_class:
        cells[place] += item.weight
    else:
        cell[0] = Item(cell.weight + item.weight, cell.value + item.value)


cdef inline void add_all(
    const Response* response, intp start, intp n, own_u32s columns, u32 stride, double* cells
) noexcept nogil:
    cdef u32 places[BLOCK]
    cdef const Item* items = response.items + start
    cdef const u32* labels = response.labels + start
    cdef bint by_class = response.scorer.by_class
    cdef intp i
    for i in range((n + 15) & ~15):
        places[i] = labels[i] * stride + columns[i]
    for i in range(n):
        add_item(by_class, cells, places[i], items[i])


cdef inline void add_picked(
    const Response* response, intp start, const u32* picked, intp n, const u32* columns, u32 stride,
    double* cells,
) noexcept nogil:
    cdef const Item* items = response.items + start
    cdef const u32* labels = response.labels + start
    cdef bint by_class = response.scorer.by_class
    cdef intp i
    for i in range(n):
        add_item(by_class, cells, labels[picked[i]] * stride + columns[i], items[picked[i]])


cdef inline void add_rest(
    const Response* response, const Buckets* buckets, double* cells, intp bucket
) noexcept nogil:
    """Put in one bucket all that the cells missed."""
    cdef Item rest = total_of_rows(response), found
    cdef double missed
    cdef intp label
    if response.scorer.by_class:
        for label in range(response.n_labels):
            found = add_up(cells + label * buckets.stride, buckets.count)
            missed = response.shares[label] - found.weight - found.value
            if missed > SUM_NOISE * response.shares[label]:
                cells[label * buckets.stride + bucket] += missed
    else:
        found = add_up(cells, 2 * response.n_labels * buckets.stride)
        rest = Item(max(rest.weight - found.weight, 0.0), rest.value - found.value)
        label = response.n_labels > 1 and rest.value < 0
        add_item(False, cells, label * buckets.stride + bucket, rest)


cdef inline Item add_up(const double* cells, intp n) noexcept nogil:
    """The totals of the even and of the odd numbers."""
    cdef double parts[LANES]
    cdef Item total = Item(0, 0)
    cdef intp i, lane
    for lane in range(LANES):
        parts[lane] = 0
    for i in range(padded(n) // LANES):
        for lane in range(LANES):
            parts[lane] += cells[i * LANES + lane]
    for i in range(LANES // 2):
        total = Item(total.weight + parts[2 * i], total.value + parts[2 * i + 1])
    return total
