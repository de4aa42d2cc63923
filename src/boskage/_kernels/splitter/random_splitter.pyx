"""Random thresholds for several features at once: one to each lane of a vector."""

from libc.math cimport INFINITY

from ..common.paths cimport RANDOM_LANES, note_path
from ..common.types cimport LANES, Number, intp, own_doubles, own_u32s, prefetch, u32, vectorised
from ..criteria.criterion cimport Cuts, Item, NodeView, Response
from ..data.columns cimport FLOAT32, FLOAT64, gather_values
from .cuts cimport MISSING_GO_RIGHT, Split, apply_limits, cut_key, gain_of, merge_output
from .scan cimport Scanner

cdef enum:
    BLOCK = 64
    AHEAD = 16  # rows
    CACHED = 1024  # rows, which stay in cache from a node to its children

ctypedef struct Extremes:
    double low[LANES]
    double high[LANES]
    double n_missing[LANES]


cdef void try_random_cuts(
    Scanner* scanner, const NodeView* view, double* values, RandomCuts* draws
) noexcept nogil:
    """`values` is scratch for LANES numbers a row."""
    note_path(RANDOM_LANES)
    try_lanes(scanner, view, values, draws)


cdef vectorised try_lanes(
    Scanner* scanner, const NodeView* view, double* values, RandomCuts* draws
) noexcept nogil:
    cdef Extremes found
    cdef double thresholds[LANES]
    cdef double missing_left[LANES]  # 1 if missing values go left
    cdef double n_left[LANES]
    cdef bint any_varies = False
    cdef Cuts* cuts
    cdef intp k, lane
    find_extremes(view, draws, values, &found)
    for lane in range(LANES):
        thresholds[lane] = missing_left[lane] = 0
    for lane in range(draws.n_lanes):
        draws.cuts[lane] = draw_cut(
            values + lane, view.n, LANES, found.low[lane], found.high[lane],
            found.n_missing[lane] > 0, draws.seeds[lane],
        )
        any_varies |= draws.cuts[lane].varies
        thresholds[lane] = draws.cuts[lane].threshold
        missing_left[lane] = draws.cuts[lane].missing != MISSING_GO_RIGHT
    if not any_varies:
        return
    for k in range(view.n_responses):
        cuts = &scanner.more_cuts if k else &scanner.cuts
        sum_left(
            &view.responses[k], values, view.n, thresholds, missing_left, cuts.left_weight,
            cuts.left_sum,
            scanner.lane_cells, n_left,
        )
        view.responses[k].scorer.score_totals(&view.responses[k], scanner.lane_cells, LANES, cuts)
        merge_output(scanner.cuts.gains, cuts.gains, view, k, LANES)
    apply_limits(view, &scanner.cuts, LANES, 0)
    for lane in range(LANES):
        draws.gains[lane] = gain_of(cut_key(scanner.cuts.gains[lane], 0))
        if min(n_left[lane], view.n - n_left[lane]) < view.min_rows:
            draws.gains[lane] = -1


cdef inline void find_extremes(
    const NodeView* view, const RandomCuts* draws, double* values, Extremes* result
) noexcept nogil:
    """Gather the values, as [row, lane], a few rows at a time."""
    cdef Extremes found
    cdef bint same_layout = draws.n_lanes > 2
    cdef intp lane, size, start = 0
    for lane in range(LANES):
        found.low[lane], found.high[lane], found.n_missing[lane] = INFINITY, -INFINITY, 0
    for lane in range(1, draws.n_lanes):
        same_layout &= draws.columns[lane].storage == draws.columns[0].storage
        same_layout &= draws.columns[lane].stride == draws.columns[0].stride
    while start < view.n:
        size = min(<intp>BLOCK, view.n - start)
        if same_layout and draws.columns[0].storage == FLOAT32:
            gather_rows(<float>0, draws, view.rows + start, size, view.n > CACHED, values)
        elif same_layout and draws.columns[0].storage == FLOAT64:
            gather_rows(<double>0, draws, view.rows + start, size, view.n > CACHED, values)
        else:
            for lane in range(draws.n_lanes):
                gather_values(draws.columns[lane], view.rows + start, size, values + lane, LANES)
        widen_lanes(values, size, &found)
        values += size * LANES
        start += size
    result[0] = found


cdef inline void gather_rows(
    Number kind, const RandomCuts* draws, const u32* rows, intp n, bint prefetching,
    own_doubles values
) noexcept nogil:
    cdef const char* starts[LANES]
    cdef intp i, k, half, lane, offset, later, stride = draws.columns[0].stride
    for lane in range(LANES):
        starts[lane] = draws.columns[min(lane, draws.n_lanes - 1)].data
    for i in range(n):
        offset, later = rows[i] * stride, rows[i + AHEAD] * stride
        for half in range(2):  # the compiler is told to unroll no longer loops than these
            for k in range(LANES // 2):
                lane = half * LANES // 2 + k
                if prefetching:
                    prefetch(starts[lane] + later)
                values[i * LANES + lane] = (<const Number*>(starts[lane] + offset))[0]


cdef inline void widen_lanes(own_doubles values, intp n, Extremes* found) noexcept nogil:
    """Lanes are the inner loop, here and below, as Clang vectorises no outer one."""
    cdef Extremes so_far = found[0]
    cdef double value
    cdef intp i, lane
    for i in range(n):
        for lane in range(LANES):
            value = values[i * LANES + lane]
            so_far.low[lane] = value if value < so_far.low[lane] else so_far.low[lane]
            so_far.high[lane] = value if value > so_far.high[lane] else so_far.high[lane]
            so_far.n_missing[lane] += 1.0 if value != value else 0.0
    found[0] = so_far


cdef inline double goes_left(double value, double threshold, double missing_left) noexcept nogil:
    return (1.0 if value <= threshold else 0.0) + (missing_left if value != value else 0.0)


cdef inline void sum_left(
    const Response* response, own_doubles values, intp n, own_doubles thresholds,
    own_doubles missing_left, own_doubles weights, own_doubles sums, own_doubles cells,
    own_doubles n_left,
) noexcept nogil:
    """Total the rows that go left, in each lane."""
    cdef const Item* items = response.items
    cdef Item l2_term = response.l2_term
    cdef Item item
    cdef double left
    cdef intp i, lane, size = response.n_labels * LANES
    for lane in range(LANES):
        weights[lane], sums[lane], n_left[lane] = l2_term.weight, l2_term.value, 0
    for i in range(n):
        item = items[i]
        for lane in range(LANES):
            left = goes_left(values[i * LANES + lane], thresholds[lane], missing_left[lane])
            weights[lane] += left * item.weight
            sums[lane] += left * item.value
            n_left[lane] += left
    if response.scorer.by_class:  # in two tables, so that fewer additions wait for the last
        for lane in range(2 * size):
            cells[lane] = 0
        for i in range(n):
            add_left(
                values + i * LANES, thresholds, missing_left, items[i].weight,
                cells + response.labels[i] * LANES + (i & 1) * size,
            )
        for lane in range(size):
            cells[lane] += cells[size + lane]


cdef inline void add_left(
    own_doubles values, own_doubles thresholds, own_doubles missing_left, double weight,
    own_doubles cells,
) noexcept nogil:
    cdef intp lane
    for lane in range(LANES):
        cells[lane] += weight * goes_left(values[lane], thresholds[lane], missing_left[lane])


cdef void mark_right(const double* values, intp n, const Split* split, u32* keys) noexcept nogil:
    """Key 1 for the values that a random split sends right, and 0 for the others."""
    mark_vectors(values, n, split.threshold, split.missing == MISSING_GO_RIGHT, keys)


cdef vectorised mark_vectors(
    const double* values, intp n, double threshold, bint missing_right, own_u32s keys
) noexcept nogil:
    cdef intp i
    for i in range(n):
        keys[i] = not values[i] <= threshold if missing_right else values[i] > threshold
