"""The best cut of one list of keys.

The rows are summed into buckets of keys, and the buckets' edges are scored. Only the buckets that
might hide a better cut are sorted, so the result is exact at about the cost of a histogram.
"""

from libc.string cimport memset

from .base cimport bit_length, i64, intp, own_u32s, padded, u8, u16, u32, u64, vectorised
from .cuts cimport TICKET_BITS, apply_limits, best_ticket, gain_of, merge_output, position_of
from .memory cimport Arena
from .response cimport Buckets, Cuts, Item, Response, View
from .sort cimport entry, key_of, sort_entries

cdef enum:
    BLOCK = 256  # rows handled at a time, in the first-level cache


cdef int init_cuts(Cuts* cuts, Arena arena, intp n_rows, intp n_classes) except -1:
    cdef intp n = max(n_rows, MAX_BUCKETS)
    cuts.gains = <double*>arena.take(n, sizeof(double))
    cuts.left_weight = <double*>arena.take(n, sizeof(double))
    cuts.left_sum = <double*>arena.take(n, sizeof(double))
    cuts.spare = <double*>arena.take(n, sizeof(double))
    cuts.left_rows = <double*>arena.take(MAX_BUCKETS, sizeof(double))
    cuts.bounds = <double*>arena.take(MAX_BUCKETS, sizeof(double))
    cuts.by_side = <double*>arena.take(max(n_rows, n_classes), sizeof(Item))
    return 0


cdef int init_scanner(Scanner* scanner, Arena arena, intp n_rows, intp n_classes) except -1:
    init_cuts(&scanner.cuts, arena, n_rows, n_classes)
    init_cuts(&scanner.more_cuts, arena, n_rows, n_classes)
    scanner.cells = <double*>arena.take(MAX_CELLS, sizeof(double))
    scanner.panel_cells = <double*>arena.take(PANEL_CELLS, sizeof(double))
    scanner.sums = <double*>arena.take(MAX_CELLS, sizeof(double))
    scanner.order = <u64*>arena.take(n_rows, sizeof(u64))
    scanner.spare = <u64*>arena.take(n_rows, sizeof(u64))
    scanner.columns = <u16*>arena.take(n_rows, sizeof(u16))
    scanner.alive = <u8*>arena.take(MAX_BUCKETS, sizeof(u8))
    return 0


cdef Cut scan(Scanner* scanner, const View* view, const Keys* keys, double floor) noexcept nogil:
    """The best cut, the lowest among equals. If that gains less than `floor`, any worse one."""
    cdef Cut best = Cut(-1, 0)
    scan_into(scanner, view, keys, floor, &best)
    return best


cdef vectorised scan_into(
    Scanner* scanner, const View* view, const Keys* keys, double floor, Cut* best
) noexcept nogil:
    cdef intp i, n = view.n
    cdef int shift = choose_shift(view, keys.range.high - keys.range.low)
    if shift >= 0:
        scan_buckets(scanner, view, keys, shift, floor, best)
        return
    for i in range(n):
        scanner.order[i] = entry(keys.keys[i], i)
    sort_entries(scanner.order, n, scanner.spare)
    scan_sorted(scanner, view, scanner.order, n, NULL, 0, keys.direction, best)


cdef inline int choose_shift(const View* view, u32 span) noexcept nogil:
    """The log2 of the keys to a bucket, or -1 if sorting is cheaper."""
    cdef intp room, wanted, n = view.n, sides = view.n_sides
    if view.responses.scorer.score_edges == NULL:
        return -1
    room = min(<intp>MAX_BUCKETS - 2, MAX_CELLS // bucket_rows(view) - 32)
    if span < room and (span + 8) * sides <= 3 * n:
        return 0
    wanted = min(n // (sides + 2), 256 + n // 64, room)
    if wanted < 12:
        return -1
    return bit_length(span // <u32>wanted)


cdef inline u32 bucket_of(u32 key, u32 low, int shift) noexcept nogil:
    """The lowest key has bucket 0 to itself. Bucket b ends at the key low + (b << shift)."""
    return (key - low + (1U << shift) - 1) >> shift


cdef inline void keep_better(Cut* best, double gain, u32 key) noexcept nogil:
    if gain > best.gain or (gain == best.gain and key < best.key):
        best.gain = gain
        best.key = key


cdef inline void scan_sorted(
    Scanner* scanner, const View* view, const u64* order, intp n,
    const Buckets* first_bucket, intp rows_before, int direction, Cut* best,
) noexcept nogil:
    """Try the cuts between sorted rows, which start at a bucket's edge or else at the beginning."""
    cdef const double* sums = first_bucket.sums if first_bucket != NULL else NULL
    cdef intp stride = first_bucket.stride if first_bucket != NULL else 0
    cdef double* gains = scanner.cuts.gains
    cdef Cuts* cuts
    cdef intp i, k
    cdef i64 winner
    for k in range(view.n_responses):
        cuts = &scanner.more_cuts if k else &scanner.cuts
        view.responses[k].scorer.sweep(&view.responses[k], order, n, sums, stride, cuts)
        merge_output(gains, cuts.gains, view, k, n)
        if sums != NULL:
            sums += rows_of(view, k) * stride
    apply_limits(view, &scanner.cuts, n - 1, direction)
    for i in range(padded(n - 1)):
        gains[i] = gains[i] if (order[i] ^ order[i + 1]) >> 32 else -1
    i = max(view.min_rows - rows_before - 1, 0)
    n = min(view.n - view.min_rows - rows_before, n - 1)
    while i < n:
        winner = best_ticket(gains + i, min(n - i, <intp>1 << (TICKET_BITS - 1)))
        if winner >= 0:
            keep_better(best, gain_of(winner), key_of(order[i + position_of(winner)]))
        i += 1 << (TICKET_BITS - 1)


cdef inline void scan_buckets(
    Scanner* scanner, const View* view, const Keys* keys, int shift, double floor, Cut* best
) noexcept nogil:
    cdef Buckets buckets
    buckets.count = bucket_of(keys.range.high, keys.range.low, shift) + 1
    buckets.stride = bucket_stride(buckets.count)
    buckets.cells = scanner.cells
    buckets.sums = scanner.sums
    buckets.bounded = shift > 0
    fill(scanner, view, keys, shift, &buckets)
    pick_edge(scanner, view, &buckets, keys.direction, best)
    best.key = keys.range.low + (best.key << shift)
    if shift > 0:
        refine(scanner, view, keys, shift, &buckets, max(floor, best.gain), best)


cdef void fill_buckets(
    Scanner* scanner, const View* view, const Keys* keys, int shift, const Buckets* buckets
) noexcept nogil:
    """Sum each response's rows into its cells, and count rows if leaves have a least size."""
    fill(scanner, view, keys, shift, buckets)


cdef inline void fill(
    Scanner* scanner, const View* view, const Keys* keys, int shift, const Buckets* buckets
) noexcept nogil:
    cdef u16* columns
    cdef u32 counts[MAX_BUCKETS + COPIES]
    cdef double* cells = buckets.cells
    cdef const Response* response
    cdef intp i, k, size, start = 0, stride = buckets.stride, total = 0
    memset(cells, 0, bucket_rows(view) * stride * sizeof(double))
    if view.min_rows > 1:
        memset(counts, 0, (buckets.count + COPIES) * sizeof(u32))
    while start < view.n:
        size = min(<intp>BLOCK, view.n - start)
        columns = scanner.columns + start
        find_columns(keys.keys + start, size, keys.range.low, shift, columns)
        cells = buckets.cells
        for k in range(view.n_responses):
            add_rows(&view.responses[k], start, size, columns, stride, cells)
            cells += rows_of(view, k) * stride
        if view.min_rows > 1:
            for i in range(size):
                counts[columns[i]] += 1
        start += BLOCK

    cells = buckets.cells
    for k in range(view.n_responses):
        response = &view.responses[k]
        size = 1 if response.scorer.by_class else 2
        for i in range(response.n_sides):
            fold_copies(cells + i * size * stride, size)
        cells += rows_of(view, k) * stride
    if view.min_rows > 1:
        for i in range(COPIES - 1):
            total += counts[i]
        for i in range(buckets.count):
            total += counts[i + COPIES - 1]
            scanner.cuts.left_rows[i] = total


cdef inline void find_columns(
    own_u32s keys, intp n, u32 low, int shift, u16* columns
) noexcept nogil:
    cdef u32 i, bucket
    for i in range(<u32>(n + 31) & ~31U):
        bucket = bucket_of(keys[i], low, shift)
        columns[i] = bucket + COPIES - 1 if bucket else i & (COPIES - 1)


cdef inline void add_rows(
    const Response* response, intp start, intp n, const u16* columns, u32 stride, double* cells
) noexcept nogil:
    cdef u32 places[BLOCK]
    cdef const Item* items = response.items + start
    cdef const u32* sides = response.sides + start
    cdef Item item, cell
    cdef intp i
    for i in range((n + 31) & ~31):
        places[i] = sides[i] * stride + columns[i]
    if response.scorer.by_class:
        for i in range(n):
            cells[places[i]] += items[i].weight
    else:
        for i in range(n):
            item, cell = items[i], (<Item*>cells)[places[i]]
            (<Item*>cells)[places[i]] = Item(cell.weight + item.weight, cell.value + item.value)


cdef inline void fold_copies(double* cells, intp size) noexcept nogil:
    cdef intp copy, part
    for part in range(size):
        for copy in range(COPIES - 1):
            cells[(COPIES - 1) * size + part] += cells[copy * size + part]


cdef Cut best_edge(
    Scanner* scanner, const View* view, Buckets* buckets, int direction
) noexcept nogil:
    """The best cut between filled buckets. Its key is the last bucket on the left."""
    cdef Cut best
    pick_edge(scanner, view, buckets, direction, &best)
    return best


cdef inline void pick_edge(
    Scanner* scanner, const View* view, Buckets* buckets, int direction, Cut* best
) noexcept nogil:
    cdef Buckets own = buckets[0]
    cdef Cuts* cuts
    cdef const Response* response
    cdef double* gains = scanner.cuts.gains
    cdef const double* left_rows = scanner.cuts.left_rows
    cdef double fewest = view.min_rows, most = view.n - view.min_rows
    cdef intp b, k, offset = 0, n = buckets.count
    for k in range(view.n_responses):
        response = &view.responses[k]
        cuts = &scanner.more_cuts if k else &scanner.cuts
        own.sums = buckets.sums + offset
        own.cells = buckets.cells + offset + (COPIES - 1) * (1 if response.scorer.by_class else 2)
        response.scorer.score_edges(response, &own, cuts)
        merge_output(gains, cuts.gains, view, k, n)
        merge_output(scanner.cuts.bounds, cuts.bounds, view, k, n)
        offset += rows_of(view, k) * own.stride
    apply_limits(view, &scanner.cuts, n - 1, direction)
    if view.min_rows > 1:
        for b in range(padded(n)):
            gains[b] = gains[b] if (left_rows[b] >= fewest) & (left_rows[b] <= most) else -1
    cdef i64 winner = best_ticket(gains, n - 1)
    best[0] = Cut(gain_of(winner), position_of(winner))


cdef inline void refine(
    Scanner* scanner, const View* view, const Keys* keys, int shift, const Buckets* buckets,
    double to_beat, Cut* best,
) noexcept nogil:
    """Sort and scan the buckets whose bounds reach `to_beat`."""
    cdef u8* alive = scanner.alive + COPIES - 1
    cdef u64* order = scanner.order
    cdef const double* bounds = scanner.cuts.bounds
    cdef const double* left_rows = scanner.cuts.left_rows
    cdef Buckets first = buckets[0]
    cdef u32 low = keys.range.low
    cdef intp b, last, start = 0, end, n
    cdef i64 highest = -1
    to_beat *= 1 - 1e-9  # bounds are rounded too
    scanner.cuts.bounds[0] = -1
    highest = best_ticket(bounds, buckets.count)
    if gain_of(highest) < to_beat:
        return
    for b in range(buckets.count):
        alive[b] = bounds[b] >= to_beat
    alive[0] = alive[buckets.count] = False
    if view.min_rows > 1:
        for b in range(1, buckets.count):
            alive[b] &= (left_rows[b] > view.min_rows) & (left_rows[b - 1] < view.n - view.min_rows)
    n = collect(keys.keys, scanner.columns, view.n, scanner.alive, order)
    sort_entries(order, n, scanner.spare)
    while start < n:
        b = last = bucket_of(key_of(order[start]), low, shift)
        while alive[last + 1]:
            last += 1
        end = start + 1
        while end < n and bucket_of(key_of(order[end]), low, shift) <= last:
            end += 1
        if key_of(order[start]) != key_of(order[end - 1]):
            first.sums = buckets.sums + b
            scan_sorted(
                scanner, view, order + start, end - start, &first,
                <intp>left_rows[b - 1] if view.min_rows > 1 else 0, keys.direction, best,
            )
        start = end


cdef inline intp collect(
    const u32* keys, const u16* columns, intp n, const u8* alive, u64* order
) noexcept nogil:
    cdef intp i, j, count = 0
    for i in range(0, n & ~3, 4):
        for j in range(4):
            order[count] = i + j
            count += alive[columns[i + j]]
    for i in range(n & ~3, n):
        order[count] = i
        count += alive[columns[i]]
    for i in range(count):
        order[i] = entry(keys[order[i]], order[i])
    return count
