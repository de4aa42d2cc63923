"""The best cut of one list of keys.

The rows are summed into buckets of keys, and the buckets' edges are scored. Only the buckets that
might hide a better cut are sorted, so the result is exact at about the cost of a histogram.
"""

from ..common.filter cimport pick
from ..common.memory cimport Arena
from ..common.paths cimport REFINED_BUCKETS, note_path
from ..common.sort cimport entry, key_of, sort_entries
from ..common.tolerances cimport BOUND_TOLERANCE
from ..common.types cimport LANES, bit_length, i64, intp, padded, u32, u64, vectorised
from ..criteria.criterion cimport NO_TIE, Buckets, Cuts, Item, NodeView, Response
from .buckets cimport (
    MAX_BUCKETS, MAX_CELLS, bucket_of, bucket_rows, bucket_stride, fill_buckets, rows_of,
)
from .cuts cimport (
    POSITION_BITS, Cut, apply_limits, best_cut_key, gain_of, merge_output, position_of,
)
from .pair_scan cimport scan_pairs
from .sorting_network cimport MOST_PLACES


cdef int init_cuts(Cuts* cuts, Arena arena, intp n_rows, intp n_classes) except -1:
    cdef intp n = max(n_rows, LANES * MOST_PLACES, MAX_BUCKETS)
    cuts.gains = <double*>arena.take(n, sizeof(double))
    cuts.left_weight = <double*>arena.take(n, sizeof(double))
    cuts.left_sum = <double*>arena.take(n, sizeof(double))
    cuts.spare = <double*>arena.take(n, sizeof(double))
    cuts.left_rows = <double*>arena.take(MAX_BUCKETS, sizeof(double))
    cuts.bounds = <double*>arena.take(MAX_BUCKETS, sizeof(double))
    cuts.by_label = <double*>arena.take(max(n_rows, n_classes), sizeof(Item))
    return 0


cdef int init_scanner(Scanner* scanner, Arena arena, intp n_rows, intp n_classes) except -1:
    init_cuts(&scanner.cuts, arena, n_rows, n_classes)
    init_cuts(&scanner.more_cuts, arena, n_rows, n_classes)
    scanner.cells = <double*>arena.take(MAX_CELLS, sizeof(double))
    scanner.lane_cells = <double*>arena.take(LANE_CELLS, sizeof(double))
    scanner.sums = <double*>arena.take(MAX_CELLS, sizeof(double))
    scanner.order = <u64*>arena.take(n_rows, sizeof(u64))
    scanner.spare = <u64*>arena.take(max(n_rows, LANES * MOST_PLACES), sizeof(u64))
    return 0


cdef Cut scan(
    Scanner* scanner, const NodeView* view, const Keys* keys, double floor
) noexcept nogil:
    """The best cut, the lowest among equals. If that gains less than `floor`, any worse one."""
    cdef Cut best = Cut(-1, 0)
    if view.responses.scorer.by_pairs:
        return scan_pairs(scanner, view, keys, floor)
    scan_into(scanner, view, keys, floor, &best)
    return best


cdef vectorised scan_into(
    Scanner* scanner, const NodeView* view, const Keys* keys, double floor, Cut* best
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


cdef inline int choose_shift(const NodeView* view, u32 span) noexcept nogil:
    """The log2 of the keys to a bucket, or -1 if sorting is cheaper."""
    cdef intp most_buckets, wanted, n = view.n, n_labels = view.n_labels
    if view.responses.scorer.score_edges == NULL or view.tied_gain != NO_TIE:
        return -1
    most_buckets = min(<intp>MAX_BUCKETS - 2, MAX_CELLS // bucket_rows(view) - 32)
    if span < most_buckets and (span + 8) * n_labels <= 3 * n:
        return 0
    wanted = min(n // (n_labels + 4), 256 + n // 64, 4 << bit_length(n) // 2, most_buckets)
    if wanted < 12:
        return -1
    return bit_length(span // <u32>wanted)


cdef inline void keep_better(Cut* best, double gain, u32 key) noexcept nogil:
    if gain > best.gain or (gain == best.gain and key < best.key):
        best.gain = gain
        best.key = key


cdef inline void scan_sorted(
    Scanner* scanner, const NodeView* view, const u64* order, intp n,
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
        winner = best_cut_key(gains + i, min(n - i, <intp>1 << (POSITION_BITS - 1)))
        if winner >= 0:
            keep_better(best, gain_of(winner), key_of(order[i + position_of(winner)]))
        i += 1 << (POSITION_BITS - 1)


cdef inline void scan_buckets(
    Scanner* scanner, const NodeView* view, const Keys* keys, int shift, double floor, Cut* best
) noexcept nogil:
    cdef Buckets buckets
    buckets.count = bucket_of(keys.range.high, keys.range.low, shift) + 1
    buckets.stride = bucket_stride(buckets.count)
    buckets.cells = scanner.cells
    buckets.sums = scanner.sums
    buckets.bounded = shift > 0
    fill_buckets(view, keys.keys, keys.range.low, shift, &buckets, scanner.cuts.left_rows)
    pick_edge(scanner, view, &buckets, keys.direction, best)
    best.key = keys.range.low + (best.key << shift)
    if shift > 0:
        refine(scanner, view, keys, shift, &buckets, max(floor, best.gain), best)


cdef Cut best_edge(
    Scanner* scanner, const NodeView* view, Buckets* buckets, int direction
) noexcept nogil:
    """The best cut between filled buckets. Its key is the last bucket on the left."""
    cdef Cut best
    pick_edge(scanner, view, buckets, direction, &best)
    return best


cdef inline void pick_edge(
    Scanner* scanner, const NodeView* view, Buckets* buckets, int direction, Cut* best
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
        own.cells = buckets.cells + offset
        response.scorer.score_edges(response, &own, cuts)
        merge_output(gains, cuts.gains, view, k, n)
        merge_output(scanner.cuts.bounds, cuts.bounds, view, k, n)
        offset += rows_of(view, k) * own.stride
    apply_limits(view, &scanner.cuts, n - 1, direction)
    if view.min_rows > 1:
        for b in range(padded(n)):
            gains[b] = gains[b] if (left_rows[b] >= fewest) & (left_rows[b] <= most) else -1
    cdef i64 winner = best_cut_key(gains, n - 1)
    best[0] = Cut(gain_of(winner), position_of(winner))


cdef inline void refine(
    Scanner* scanner, const NodeView* view, const Keys* keys, int shift, const Buckets* buckets,
    double to_beat, Cut* best,
) noexcept nogil:
    """Sort and scan the buckets whose bounds reach `to_beat`, the most promising run first."""
    cdef double* bounds = scanner.cuts.bounds
    cdef const double* left_rows = scanner.cuts.left_rows
    cdef Buckets first = buckets[0]
    cdef intp b, start, end, n
    cdef i64 highest
    bounds[0] = -1
    for b in range(1, buckets.count if view.min_rows > 1 else 0):
        if left_rows[b] <= view.min_rows or left_rows[b - 1] >= view.n - view.min_rows:
            bounds[b] = -1
    while True:
        to_beat = max(to_beat, best.gain, 0.0) * (1 - BOUND_TOLERANCE)
        highest = best_cut_key(bounds, buckets.count)
        if gain_of(highest) < to_beat:
            return
        start = end_of_run(bounds, buckets.count, position_of(highest), -1, to_beat)
        end = end_of_run(bounds, buckets.count, position_of(highest), 1, to_beat) + 1
        for b in range(start, end):
            bounds[b] = -1
        n = sort_range(
            scanner, keys.keys, view.n, keys.range.low + ((start - 1) << shift) + 1,
            min(keys.range.low + ((end - 1) << shift), keys.range.high),
        )
        if n > 1:
            note_path(REFINED_BUCKETS)
            first.sums = buckets.sums + start
            scan_sorted(
                scanner, view, scanner.order, n, &first,
                <intp>left_rows[start - 1] if view.min_rows > 1 else 0, keys.direction, best,
            )


cdef inline intp end_of_run(
    const double* bounds, intp count, intp last, intp step, double to_beat
) noexcept nogil:
    """The farthest promising bucket. A short gap costs less to sort than a new look at all keys."""
    cdef intp b = last + step
    while 0 < b < count and (b - last) * step <= 2 + count // 32:
        last = b if bounds[b] >= to_beat else last
        b += step
    return last


cdef inline intp sort_range(
    Scanner* scanner, const u32* keys, intp n, u32 low, u32 high
) noexcept nogil:
    """Put in `order` the rows with keys from `low` to `high`, and count them."""
    cdef u32* picked = <u32*>scanner.spare
    cdef u64* order = scanner.order
    cdef intp i, count = pick(keys, n, low, high, picked)
    for i in range(count):
        order[i] = entry(keys[picked[i]], picked[i])
    sort_entries(order, count, scanner.spare)
    return count
