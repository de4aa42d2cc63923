"""The best cut by a statistic U * U / V, where U is a sum over rows and V one over parted pairs.

A running sum gives U at every cut. One pass over the rows gives V at LANES cuts. Moving a row
changes V by no more than the weight of all its pairs, which bounds V at the cuts in between, and
further passes try only those that might still win.
"""

from libc.string cimport memset

from ..common.sort cimport entry, index_of, key_of, sort_entries
from ..common.tolerances cimport BOUND_TOLERANCE, GAIN_TOLERANCE, SUM_NOISE
from ..common.types cimport LANES, intp, u32, u64, vectorised
from ..criteria.criterion cimport NodeView, Response
from .buckets cimport MAX_CELLS
from .cuts cimport Cut, cut_key, gain_of
from .scan cimport Keys, Scanner

ctypedef struct Totals:
    double rows
    double weight
    double score  # U
    double pairs  # the weight of all the rows' pairs

ctypedef struct Candidates:
    # The cuts that may still win, in ascending order.
    intp count
    double* keys
    double* scores
    double* pairs
    double* least  # a lower bound on V

ctypedef struct KeyedRow:
    double key
    double weight


cdef inline void add_row(Totals* totals, const Response* response, intp row) noexcept nogil:
    totals.rows += 1
    totals.weight += response.items[row].weight
    totals.score += response.items[row].value
    totals.pairs += response.pair_totals[row]


cdef inline Totals plus(Totals a, Totals b) noexcept nogil:
    return Totals(a.rows + b.rows, a.weight + b.weight, a.score + b.score, a.pairs + b.pairs)


cdef inline bint is_allowed(const NodeView* view, Totals left) noexcept nogil:
    return (
        (left.rows >= view.min_rows) & (left.rows <= view.n - view.min_rows)
        & ((view.min_weight == 0) | (min(left.weight, 1 - left.weight) >= view.min_weight))
    )


cdef inline void keep_better(Cut* best, double score, double variance, u32 key) noexcept nogil:
    """A cut that tells nothing apart is no candidate."""
    cdef double gain = gain_of(cut_key(score * score / (score * score + variance), 0))
    if variance > SUM_NOISE and gain > GAIN_TOLERANCE:
        if gain > best.gain or (gain == best.gain and key < best.key):
            best[0] = Cut(gain, key)


cdef Cut scan_pairs(
    Scanner* scanner, const NodeView* view, const Keys* keys, double floor
) noexcept nogil:
    """As `scan`."""
    cdef const Response* response = view.responses
    cdef KeyedRow* rows = <KeyedRow*>scanner.cuts.by_label
    cdef Cut best = Cut(-1, 0)
    cdef Candidates cuts = Candidates(
        0, scanner.cuts.gains, scanner.cuts.left_sum, scanner.cuts.left_weight, scanner.cuts.spare
    )
    cdef intp i, row, n_keys = <intp>keys.range.high - keys.range.low + 1
    if n_keys <= min(2 * view.n, <intp>(MAX_CELLS * sizeof(double) // sizeof(Totals))):
        list_by_counting(<Totals*>scanner.cells, view, keys, n_keys, &cuts)
    else:
        list_by_sorting(scanner, view, keys, &cuts)
    for i in range(view.n if cuts.count else 0):
        row = index_of(response.sort_space[i])
        rows[i] = KeyedRow(keys.keys[row], response.items[row].weight)
    while cuts.count:
        try_some(rows, response.sorted_targets, view.n, floor, &cuts, &best)
    return best


cdef inline void offer(Candidates* cuts, u32 key, Totals left, bint allowed) noexcept nogil:
    cdef intp i = cuts.count
    cuts.keys[i], cuts.scores[i], cuts.pairs[i], cuts.least[i] = key, left.score, left.pairs, 0
    cuts.count += allowed


cdef inline void list_by_counting(
    Totals* by_key, const NodeView* view, const Keys* keys, intp n_keys, Candidates* cuts
) noexcept nogil:
    cdef Totals left = Totals(0, 0, 0, 0)
    cdef intp i
    memset(by_key, 0, n_keys * sizeof(Totals))
    for i in range(view.n):
        add_row(&by_key[keys.keys[i] - keys.range.low], view.responses, i)
    for i in range(n_keys - 1):
        left = plus(left, by_key[i])
        offer(cuts, keys.range.low + i, left, (by_key[i].rows > 0) & is_allowed(view, left))


cdef inline void list_by_sorting(
    Scanner* scanner, const NodeView* view, const Keys* keys, Candidates* cuts
) noexcept nogil:
    cdef u64* order = scanner.order
    cdef Totals left = Totals(0, 0, 0, 0)
    cdef intp i
    cdef u32 key
    for i in range(view.n):
        order[i] = entry(keys.keys[i], i)
    sort_entries(order, view.n, scanner.spare)
    for i in range(view.n - view.min_rows):
        add_row(&left, view.responses, index_of(order[i]))
        key = key_of(order[i])
        offer(cuts, key, left, (key != key_of(order[i + 1])) & is_allowed(view, left))


cdef inline void try_some(
    const KeyedRow* rows, const double* pair_weights, intp n, double floor, Candidates* cuts,
    Cut* best,
) noexcept nogil:
    """Score evenly spaced candidates, and drop them and all others that now cannot win."""
    cdef intp tried[LANES + 1]
    cdef double keys[LANES]
    cdef double variances[LANES]
    cdef intp i, lane, n_lanes = min(cuts.count, <intp>LANES), start = 0, kept = 0
    for lane in range(LANES):
        tried[lane] = (2 * lane + 1) * cuts.count // (2 * LANES) if cuts.count > LANES else lane
        keys[lane] = cuts.keys[tried[lane]] if lane < n_lanes else 0
    sum_parted_pairs(rows, pair_weights, n, keys, variances)
    for lane in range(n_lanes):
        keep_better(best, cuts.scores[tried[lane]], variances[lane], <u32>keys[lane])
    if cuts.count <= LANES:
        cuts.count = 0
        return

    cdef double to_beat = max(floor, best.gain, GAIN_TOLERANCE) * (1 - BOUND_TOLERANCE)
    cdef double score, pairs, least, from_below = 0, from_above
    tried[LANES] = cuts.count
    for lane in range(LANES + 1):
        from_above = variances[lane] - cuts.pairs[tried[lane]] - SUM_NOISE if lane < LANES else 0
        for i in range(start, tried[lane]):
            score, pairs = cuts.scores[i], cuts.pairs[i]
            least = max(cuts.least[i], from_below - pairs)
            least = max(least, from_above + pairs) if lane < LANES else least
            cuts.keys[kept], cuts.scores[kept] = cuts.keys[i], score
            cuts.pairs[kept], cuts.least[kept] = pairs, least
            kept += score * score * (1 - to_beat) > to_beat * max(least, SUM_NOISE)
        if lane < LANES:
            from_below = variances[lane] + cuts.pairs[tried[lane]] - SUM_NOISE
            start = tried[lane] + 1
    cuts.count = kept


cdef vectorised sum_parted_pairs(
    const KeyedRow* rows, const double* pair_weights, intp n, const double* keys, double* variances
) noexcept nogil:
    """Each row pairs with the rows before it that are on the other side of each cut."""
    cdef double cuts[LANES]
    cdef double left[LANES]
    cdef double right[LANES]
    cdef double sums[LANES]
    cdef double key, weight, pair_weight, on_left, on_right, to_left
    cdef intp i, lane
    for lane in range(LANES):
        cuts[lane], left[lane], right[lane], sums[lane] = keys[lane], 0, 0, 0
    for i in range(n):
        key, weight, pair_weight = rows[i].key, rows[i].weight, pair_weights[i]
        for lane in range(LANES):
            on_left, on_right = left[lane], right[lane]
            to_left = weight if key <= cuts[lane] else 0
            sums[lane] += pair_weight * (on_right if key <= cuts[lane] else on_left)
            left[lane], right[lane] = on_left + to_left, on_right + (weight - to_left)
    for lane in range(LANES):
        variances[lane] = sums[lane]


cdef Cut scan_pair_subsets(
    Scanner* scanner, const NodeView* view, const u32* levels, intp n_levels
) noexcept nogil:
    """The best subset of a few levels, given each row's. The key has a bit for each level in it."""
    cdef intp i, level, other, size, n_subsets = 1 << (n_levels - 1)
    cdef Totals* by_level = <Totals*>scanner.cells
    cdef Totals* totals = by_level + n_levels
    cdef double* between = scanner.sums  # [level, level]: the weight of their pairs
    cdef double* variances = between + n_levels * (n_levels + 1)
    cdef double* change = variances + n_subsets
    cdef double weight
    cdef Cut best = Cut(-1, 0)
    memset(by_level, 0, (n_levels + 1) * sizeof(Totals))
    sum_level_pairs(view, levels, n_levels, by_level, between)
    variances[0] = 0
    for level in range(n_levels - 1):
        # What this level adds to V by joining each subset of the levels before it.
        change[0] = 0
        for other in range(n_levels):
            weight = between[level * n_levels + other] + between[other * n_levels + level]
            change[0] += weight if other != level else 0
        for other in range(level):
            weight = between[level * n_levels + other] + between[other * n_levels + level]
            size = 1 << other
            for i in range(size):
                change[size + i] = change[i] - 2 * weight
        size = 1 << level
        for i in range(size):
            variances[size + i] = variances[i] + change[i]
            totals[size + i] = plus(totals[i], by_level[level])
    for i in range(1, n_subsets):
        if is_allowed(view, totals[i]):
            keep_better(&best, totals[i].score, variances[i], i)
    return best


cdef inline void sum_level_pairs(
    const NodeView* view, const u32* levels, intp n_levels, Totals* by_level, double* between
) noexcept nogil:
    cdef const Response* response = view.responses
    cdef double* sums
    cdef double pair_weight
    cdef intp i, row, other
    memset(between, 0, n_levels * n_levels * sizeof(double))
    for i in range(view.n):
        row, pair_weight = index_of(response.sort_space[i]), response.sorted_targets[i]
        sums = between + levels[row] * n_levels
        for other in range(n_levels):
            sums[other] += pair_weight * by_level[other].weight
        add_row(&by_level[levels[row]], response, row)
