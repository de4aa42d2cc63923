"""The best cut of a small node, for several features at once: one to each lane of a vector.

In small nodes the time goes on starting and ending loops. Here one network sorts all the features,
and one pass scores them together.
"""

from ..common.paths cimport SMALL_NODE, note_path
from ..common.types cimport (
    LANES, bit_length, bits_of, from_bits, i64, intp, own_doubles, own_u32s, u32, u64, vectorised,
)
from ..criteria.criterion cimport Cuts, Item, NodeView, Response
from .cuts cimport (
    POSITION_BITS, Cut, Split, apply_limits, beats, cut_key, gain_of, merge_output, position_of,
    take_cut,
)
from .scan cimport Scanner
from .sorting_network cimport WIDTH, sort_lanes


cdef void scan_small_node(
    Scanner* scanner, const NodeView* view, SmallNodeSplitter* small, Split* best
) noexcept nogil:
    """Score the waiting features, and replace `best` if one of them beats it."""
    note_path(SMALL_NODE)
    scan_lanes(scanner, view, small, best)
    small.n_lanes = 0


cdef vectorised scan_lanes(
    Scanner* scanner, const NodeView* view, SmallNodeSplitter* small, Split* best
) noexcept nogil:
    cdef i64 winners[WIDTH]
    cdef int row_bits = bit_length(view.n - 1)
    cdef intp first = 0
    make_entries(small.words, view.n, small.shifts, small.masks, small.missing_last, row_bits)
    sort_lanes(small.words, view.n, small.n_lanes)
    while first < max(small.n_lanes, 1):
        score_lanes(
            scanner, view, small.words + first, min(small.n_lanes - first, <intp>LANES), row_bits
        )
        find_winners(scanner.cuts.gains, small.words + first, view, row_bits, winners + first)
        first += LANES
    keep_best_lane(small, winners, row_bits, best)


cdef inline void make_entries(
    own_u32s words, intp n, own_u32s shifts, own_u32s masks, own_u32s missing_last, int row_bits
) noexcept nogil:
    """Put each rank above its row's number."""
    cdef u32 rank
    cdef intp i, lane
    for i in range(n):
        for lane in range(WIDTH):
            rank = ((words[i * WIDTH + lane] >> shifts[lane]) - missing_last[lane]) & masks[lane]
            words[i * WIDTH + lane] = (rank << row_bits) | <u32>i


cdef inline void score_lanes(
    Scanner* scanner, const NodeView* view, const u32* entries, intp n_lanes, int row_bits
) noexcept nogil:
    """Score the cut after each place but the last, as [place, lane]."""
    cdef const Response* response
    cdef Cuts* cuts
    cdef intp k, lane, n = view.n - 1
    cdef u32 row_mask = (1 << row_bits) - 1
    for k in range(view.n_responses):
        response, cuts = &view.responses[k], &scanner.more_cuts if k else &scanner.cuts
        if response.scorer.by_class:
            for lane in range(n_lanes):
                order_classes(response, entries + lane, n, row_mask, cuts, scanner.spare, lane)
            accumulate_classes(response, cuts.spare, scanner.spare, n, scanner.lane_cells)
        else:
            for lane in range(n_lanes):
                accumulate_items(response, entries + lane, n, row_mask, cuts, lane)
        response.scorer.score_totals(response, scanner.lane_cells, n * LANES, cuts)
        merge_output(scanner.cuts.gains, cuts.gains, view, k, n * LANES)
    apply_limits(view, &scanner.cuts, n * LANES, 0)


cdef inline void accumulate_items(
    const Response* response, const u32* entries, intp n, u32 row_mask, Cuts* cuts, intp lane
) noexcept nogil:
    cdef const Item* items = response.items
    cdef double* weights = cuts.left_weight + lane
    cdef double* sums = cuts.left_sum + lane
    cdef Item item, left = response.l2_term
    cdef intp i
    for i in range(n):
        item = items[entries[i * WIDTH] & row_mask]
        left = Item(left.weight + item.weight, left.value + item.value)
        weights[i * LANES], sums[i * LANES] = left.weight, left.value


cdef inline void order_classes(
    const Response* response, const u32* entries, intp n, u32 row_mask, Cuts* cuts, u64* labels,
    intp lane,
) noexcept nogil:
    """Total the weights. Leave each row's own in `spare`, and its label in `labels`."""
    cdef const Item* items = response.items
    cdef const u32* label_of_row = response.labels
    cdef double* totals = cuts.left_weight + lane
    cdef double* weights = cuts.spare + lane
    cdef double weight, total = 0
    cdef intp i, row
    for i in range(n):
        row = entries[i * WIDTH] & row_mask
        weight = items[row].weight
        total += weight
        totals[i * LANES], weights[i * LANES] = total, weight
        labels[i * LANES + lane] = label_of_row[row]


cdef inline void accumulate_classes(
    const Response* response, own_doubles weights, const u64* labels, intp n, own_doubles lefts
) noexcept nogil:
    """Fill in lefts[label, place, lane]."""
    cdef double totals[LANES]
    cdef u64 mask  # since Clang would branch on a condition
    cdef intp i, lane, label
    for label in range(response.n_labels):
        for lane in range(LANES):
            totals[lane] = 0
        for i in range(n):
            for lane in range(LANES):
                mask = -<i64>(labels[i * LANES + lane] == <u64>label)
                totals[lane] += from_bits(bits_of(weights[i * LANES + lane]) & mask)
                lefts[i * LANES + lane] = totals[lane]
        lefts += n * LANES


cdef inline void find_winners(
    own_doubles gains, own_u32s entries, const NodeView* view, int row_bits, i64* winners
) noexcept nogil:
    """Each lane's best cut between different ranks."""
    cdef i64 best[LANES]
    cdef i64 barred
    cdef intp lane, place
    cdef u32 change
    for lane in range(LANES):
        best[lane] = -1
    for place in range(view.min_rows - 1, view.n - view.min_rows):
        for lane in range(LANES):
            change = entries[place * WIDTH + lane] ^ entries[(place + 1) * WIDTH + lane]
            barred = -<int>(change >> row_bits == 0)
            best[lane] = max(best[lane], cut_key(gains[place * LANES + lane], place) | barred)
    for lane in range(LANES):
        winners[lane] = best[lane]


cdef inline void keep_best_lane(
    const SmallNodeSplitter* small, const i64* winners, int row_bits, Split* best
) noexcept nogil:
    cdef intp lane, winner = 0, priority = small.priorities[0]
    cdef i64 rounded_gain, highest = winners[0] >> POSITION_BITS
    cdef intp better
    for lane in range(1, small.n_lanes):
        rounded_gain = winners[lane] >> POSITION_BITS
        better = -<intp>(rounded_gain + (small.priorities[lane] < priority) > highest)
        winner ^= (winner ^ lane) & better
        priority ^= (priority ^ small.priorities[lane]) & better
        highest = max(highest, rounded_gain)
    cdef Cut cut = Cut(gain_of(winners[winner]), 0)
    if beats(cut.gain, priority, best):
        cut.key = small.words[position_of(winners[winner]) * WIDTH + winner] >> row_bits
        cut.key += small.missing_last[winner]
        best.feature, best.priority, best.keys = small.features[winner], priority, NULL
        take_cut(best, cut, small.missing[winner])
