"""Try features on a node: turn each into keys, whatever its kind, and pass those to a scan."""

from libc.math cimport INFINITY

from ..common.memory cimport Arena
from ..common.paths cimport FULL_LANES, note_path
from ..common.types cimport LANES, intp, u32, u64
from ..criteria.criterion cimport NodeView
from ..data.columns cimport Column, KeyRange, Table, gather_values
from .categorical cimport init_levels
from .cuts cimport Split, beats
from .feature_splitter cimport split_feature
from .gather cimport gather_keys
from .random_splitter cimport (
    RandomCut, RandomCuts, draw_cut, fits_random_lanes, mark_right, try_random_cuts,
)
from .scan cimport Keys, init_scanner
from .searcher cimport Searcher
from .small_node_splitter cimport add_lane, fits_lane, is_small_node, scan_small_node
from .sorting_network cimport MOST_PLACES, WIDTH
from .sparse cimport Selector, cannot_win, find_stored, init_selector, select_stored


cdef int init_searcher(
    Searcher* searcher, Arena arena, const Table* table, intp n_outputs, intp n_classes
) except -1:
    """`n_classes` is summed over the outputs."""
    cdef intp n_rows = table.n_rows, pitch = pitch_for(n_rows)
    searcher.table = table
    searcher.capacity = max(min(MAX_BATCH * pitch, 1 << 19), min(6 * pitch, 1 << 22), pitch)
    searcher.keys = <u32*>arena.take(searcher.capacity, sizeof(u32))
    searcher.values = <double*>arena.take(max(searcher.capacity, LANES * n_rows), sizeof(double))
    searcher.small.words = <u32*>arena.take((MOST_PLACES + 4) * WIDTH, sizeof(u32))
    init_scanner(&searcher.scanner, arena, n_rows, n_classes)
    if table.most_levels:
        init_levels(&searcher.levels, arena, n_rows, table.most_levels, n_classes + 2 * n_outputs)
        searcher.best.right_ranks = <u32*>arena.take(table.most_levels + 1, sizeof(u32))
    if table.row_starts != NULL:
        init_selector(&searcher.selector, arena, n_rows, n_outputs)
    return 0


cdef void try_features(
    Searcher* searcher, const NodeView* view, const u32* positions, const Candidates* candidates
) noexcept nogil:
    """Note which features vary, and keep the best split so far. At most `batch_size` of them."""
    searcher.best.keys = NULL
    if positions != NULL:
        try_sparse(searcher, view, positions, candidates)
    elif searcher.random and fits_random_lanes(view):
        try_at_random(searcher, view, candidates)
    elif searcher.random or not is_small_node(view):
        try_together(searcher, view, candidates)
    else:
        try_in_turn(searcher, view, candidates)


cdef void try_together(
    Searcher* searcher, const NodeView* view, const Candidates* candidates
) noexcept nogil:
    cdef Keys keys[MAX_BATCH]
    cdef intp i
    gather(searcher, candidates.features, candidates.count, view.rows, view.n, keys)
    for i in range(candidates.count):
        candidates.varies[i] = try_gathered(searcher, view, candidates, i, keys + i, True)


cdef inline void try_in_turn(
    Searcher* searcher, const NodeView* view, const Candidates* candidates
) noexcept nogil:
    cdef intp i
    for i in range(candidates.count):
        candidates.varies[i] = try_one(searcher, view, view.rows, candidates, i, True)


cdef void try_sparse(
    Searcher* searcher, const NodeView* view, const u32* positions, const Candidates* candidates
) noexcept nogil:
    cdef Selector* selector = &searcher.selector
    cdef bint in_lanes = is_small_node(view) and not searcher.random
    cdef const Column* column
    cdef const NodeView* part
    cdef intp i, count
    for i in range(candidates.count):
        column = &searcher.table.columns[candidates.features[i]]
        count = find_stored(selector, column, view, positions)
        candidates.varies[i] = count > 0
        if count and not cannot_win(selector, column, view, count, searcher.best.net_gain):
            part = select_stored(selector, column, view, count)
            candidates.varies[i] = try_one(
                searcher, part, selector.at, candidates, i, in_lanes and part == view
            )


cdef inline bint try_one(
    Searcher* searcher, const NodeView* view, const u32* at, const Candidates* candidates, intp i,
    bint in_lanes,
) noexcept nogil:
    """Try a candidate, whose values are those `at` these places. False if it does not vary."""
    cdef const Column* column = &searcher.table.columns[candidates.features[i]]
    cdef Keys keys
    if in_lanes and fits_lane(column, view.n):
        if searcher.small.n_lanes + column.has_missing >= WIDTH:
            note_path(FULL_LANES)
            flush_lanes(searcher, view)
        return add_lane(
            &searcher.small, column, at, view.n, candidates.features[i], candidates.priorities[i]
        )
    gather(searcher, candidates.features + i, 1, at, view.n, &keys)
    return try_gathered(searcher, view, candidates, i, &keys, False)


cdef bint try_gathered(
    Searcher* searcher, const NodeView* view, const Candidates* candidates, intp i, Keys* keys,
    bint keys_persist,
) noexcept nogil:
    """`keys_persist` if the next candidate's keys will not overwrite these."""
    cdef const double* values = searcher.values + (keys.keys - searcher.keys)
    cdef u64 seed = seed_of(candidates, i)
    cdef Split split
    split.feature, split.priority = candidates.features[i], candidates.priorities[i]
    split.keys = keys.keys if keys_persist else NULL
    if searcher.random and not searcher.table.columns[split.feature].categorical:
        if not draw_threshold(values, view.n, seed, keys, &split):
            return False
    elif keys.range.low == keys.range.high:
        return False
    split_feature(searcher, view, keys, seed, &split)
    return True


cdef void flush_lanes(Searcher* searcher, const NodeView* view) noexcept nogil:
    """Try the features that still wait in the small-node splitter."""
    if searcher.small.n_lanes:
        scan_small_node(&searcher.scanner, view, &searcher.small, &searcher.best)


cdef inline u64 seed_of(const Candidates* candidates, intp i) noexcept nogil:
    return candidates.seed ^ (<u64>(candidates.features[i] + 1) << 32)


cdef void try_at_random(
    Searcher* searcher, const NodeView* view, const Candidates* candidates
) noexcept nogil:
    cdef RandomCuts draws
    cdef intp i, wanted = candidates.wanted
    cdef intp chosen[LANES]
    draws.n_lanes = 0
    for i in range(candidates.count):
        draws.columns[draws.n_lanes] = &searcher.table.columns[candidates.features[i]]
        if draws.columns[draws.n_lanes].categorical:
            candidates.varies[i] = try_one(searcher, view, view.rows, candidates, i, False)
        else:
            chosen[draws.n_lanes], draws.seeds[draws.n_lanes] = i, seed_of(candidates, i)
            draws.n_lanes += 1
        if draws.n_lanes == LANES or (draws.n_lanes and i == candidates.count - 1):
            try_random_cuts(&searcher.scanner, view, searcher.values, &draws)
            wanted = keep_best_random_cut(&searcher.best, candidates, &draws, chosen, wanted)
            draws.n_lanes = 0


cdef inline intp keep_best_random_cut(
    Split* best, const Candidates* candidates, const RandomCuts* draws, const intp* chosen,
    intp wanted
) noexcept nogil:
    """Return how many are still wanted."""
    cdef intp lane, winner = 0
    cdef double gain, highest = -1
    for lane in range(draws.n_lanes):
        candidates.varies[chosen[lane]] = draws.cuts[lane].varies
        gain = draws.gains[lane] if draws.cuts[lane].varies & (wanted > 0) else -1
        wanted -= draws.cuts[lane].varies
        winner += (lane - winner) * (gain > highest)  # candidates come in order of priority
        highest = max(highest, gain)
    if beats(highest, candidates.priorities[chosen[winner]], best):
        best.feature = candidates.features[chosen[winner]]
        best.priority, best.keys = candidates.priorities[chosen[winner]], NULL
        best.net_gain = best.gain = highest
        best.threshold, best.missing = draws.cuts[winner].threshold, draws.cuts[winner].missing
    return wanted


cdef inline void gather(
    Searcher* searcher, const u32* features, intp count, const u32* at, intp n, Keys* keys
) noexcept nogil:
    """Fetch the features' keys or, for those without ranks, their values."""
    cdef const Column* ranked[MAX_BATCH]
    cdef Keys* filled[MAX_BATCH]
    cdef const Column* column
    cdef intp i, n_ranked = 0, offset = 0, pitch = pitch_for(n)
    for i in range(count):
        column, keys[i].keys = &searcher.table.columns[features[i]], searcher.keys + offset
        if column.ranks == NULL:
            gather_values(column, at, n, searcher.values + offset, 1)
        else:
            ranked[n_ranked], filled[n_ranked] = column, keys + i
            n_ranked += 1
        offset += pitch
    gather_keys(ranked, n_ranked, at, n, filled)


cdef inline bint draw_threshold(
    const double* values, intp n, u64 seed, Keys* keys, Split* split
) noexcept nogil:
    """Key the rows 0 or 1, for left or right of a random cut. False if nothing varies."""
    cdef double low = INFINITY, high = -INFINITY
    cdef intp i, n_missing = 0
    for i in range(n):
        low = values[i] if values[i] < low else low
        high = values[i] if values[i] > high else high
        n_missing += values[i] != values[i]
    cdef RandomCut cut = draw_cut(values, n, 1, low, high, n_missing > 0, seed)
    split.threshold, split.missing = cut.threshold, cut.missing
    mark_right(values, n, split, keys.keys)
    keys.range = KeyRange(0, 1)
    return cut.varies
