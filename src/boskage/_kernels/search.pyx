"""Try one feature on one node: turn it into keys, whatever its kind, and scan them."""

from libc.math cimport INFINITY
from libc.float cimport DBL_MAX

from .base cimport LANES, intp, random_share, u32, u64, vectorised
from .columns cimport Column, KeyRange, Table, gather_ranks, gather_values, widen
from .levels cimport Levels, best_subset, init_levels, list_levels, random_subset
from .memory cimport Arena
from .panel cimport PANEL_ROWS, Panel, cut_of_lane, fits_panel, scan_panel
from .response cimport View
from .scan cimport Cut, Keys, init_scanner, scan
from .sparse cimport init_selector, select_stored

cdef enum:
    BLOCK = 128
    MANY_LEVELS = 16  # columns with more are handicapped


cdef int init_searcher(
    Searcher* searcher, Arena arena, const Table* table, intp n_outputs, intp n_classes
) except -1:
    """`n_classes` is summed over the outputs."""
    cdef intp n_rows = table.n_rows
    searcher.table = table
    searcher.room = max(min(MAX_BATCH * pitch_for(n_rows), 1 << 19), 6 * pitch_for(n_rows))
    searcher.keys = <u32*>arena.take(searcher.room, sizeof(u32))
    searcher.values = <double*>arena.take(searcher.room, sizeof(double))
    init_scanner(&searcher.scanner, arena, n_rows, n_classes)
    if table.most_levels:
        init_levels(&searcher.levels, arena, n_rows, table.most_levels, n_classes + 2 * n_outputs)
        searcher.best.right_ranks = <u32*>arena.take(table.most_levels + 1, sizeof(u32))
    if table.row_starts != NULL:
        init_selector(&searcher.selector, arena, table, n_rows, n_outputs)
    return 0


cdef void try_features(
    Searcher* searcher, const View* view, const u32* positions, const Candidates* candidates
) noexcept nogil:
    """Note which features vary, and keep the best split so far. At most `batch_size` of them."""
    cdef Keys keys[MAX_BATCH]
    cdef const Column* column
    cdef const View* part
    cdef Split split
    cdef intp i, pitch = pitch_for(view.n)
    cdef bint in_panel = fits_panel(view) and not searcher.random
    cdef u64 seed
    searcher.best.keys = NULL
    if positions == NULL:
        gather(searcher, candidates.features, candidates.count, view.rows, view.n, 0, keys)
    for i in range(candidates.count):
        split.feature = candidates.features[i]
        split.priority = split.feature if candidates.priority < 0 else candidates.priority + i
        column, part = &searcher.table.columns[split.feature], view
        candidates.varies[i] = False
        if positions != NULL:
            part = select_stored(&searcher.selector, column, view, positions)
            if part == NULL:
                continue
            gather(
                searcher, candidates.features + i, 1, searcher.selector.at, part.n, i * pitch,
                keys + i,
            )
        seed = candidates.seed ^ (<u64>(split.priority + 1) << 32)
        if searcher.random and not column.categorical:
            if not draw_threshold(searcher.values + i * pitch, part.n, seed, keys + i, &split):
                continue
        elif keys[i].range.low == keys[i].range.high:
            continue
        candidates.varies[i] = True
        split.keys = keys[i].keys if part == view else NULL
        if in_panel and part == view and not column.categorical:
            join_panel(searcher, view, keys + i, column.has_missing, &split)
        else:
            try_alone(searcher, part, keys + i, seed, &split)
    if searcher.panel.n_lanes:
        judge_panel(searcher, view)


cdef inline void gather(
    Searcher* searcher, const u32* features, intp count, const u32* at, intp n, intp offset,
    Keys* keys,
) noexcept nogil:
    """Fetch the features' keys together, a few rows at a time, while their lines are in cache."""
    cdef const Column* column
    cdef double* values = searcher.values + offset
    cdef intp i, size, start = 0, pitch = pitch_for(n)
    for i in range(count):
        keys[i].keys = searcher.keys + offset + i * pitch
        keys[i].range.low, keys[i].range.high = 0xFFFFFFFFU, 0
    while start < n:
        size = min(<intp>BLOCK, n - start)
        for i in range(count):
            column = &searcher.table.columns[features[i]]
            if column.ranks == NULL:
                gather_values(column, at + start, size, values + i * pitch + start)
            else:
                gather_ranks(column, at + start, size, keys[i].keys + start)
        start += BLOCK
    find_ranges(keys, count, n)


cdef vectorised find_ranges(Keys* keys, intp count, intp n) noexcept nogil:
    cdef intp i
    cdef intp j, whole = (n + 15) & ~15
    for i in range(count):
        # Padded to whole vectors, short lists need no slow last steps.
        for j in range(16):
            keys[i].keys[n + j] = keys[i].keys[0]
        widen(&keys[i].range, keys[i].keys, whole)


cdef void try_alone(
    Searcher* searcher, const View* view, Keys* keys, u64 seed, Split* split
) noexcept nogil:
    cdef const Column* column = &searcher.table.columns[split.feature]
    keys.direction = searcher.directions[split.feature] if view.monotonic else 0
    if column.categorical:
        split.keys = NULL
        split_levels(searcher, view, column, keys.keys, seed, split)
    elif searcher.random:
        split.merit = split.gain = scan(&searcher.scanner, view, keys, -1).gain
    elif column.has_missing and keys.range.low == 0:
        split.keys = NULL
        split_with_missing(searcher, view, keys, split)
    else:
        take_cut(split, scan(&searcher.scanner, view, keys, searcher.best.merit), NONE_MISSING)
    if beats(split.merit, split.priority, &searcher.best):
        split.right_ranks = searcher.best.right_ranks
        if column.categorical:
            split.right_ranks, searcher.levels.right = searcher.levels.right, split.right_ranks
        searcher.best = split[0]


cdef inline void join_panel(
    Searcher* searcher, const View* view, const Keys* keys, bint has_missing, const Split* split
) noexcept nogil:
    """Missing values take a second lane, in which they come last and not first."""
    cdef u32* turned = keys.keys + PANEL_ROWS
    cdef intp i
    if has_missing and keys.range.low == 0:
        for i in range(view.n):
            turned[i] = (keys.keys[i] - 1) & 0x7FFFFFFF
        add_lane(searcher, view, turned, split, MISSING_GO_RIGHT)
        add_lane(searcher, view, keys.keys, split, MISSING_GO_LEFT)
    else:
        add_lane(searcher, view, keys.keys, split, NONE_MISSING)


cdef inline void add_lane(
    Searcher* searcher, const View* view, const u32* keys, const Split* split, Missing missing
) noexcept nogil:
    cdef Split* lane = &searcher.lanes[searcher.panel.n_lanes]
    lane.feature, lane.priority, lane.missing = split.feature, split.priority, missing
    lane.keys = split.keys
    searcher.panel.keys[searcher.panel.n_lanes] = keys
    searcher.panel.n_lanes += 1
    if searcher.panel.n_lanes == LANES:
        judge_panel(searcher, view)


cdef void judge_panel(Searcher* searcher, const View* view) noexcept nogil:
    cdef Panel* panel = &searcher.panel
    cdef const Split* lanes = searcher.lanes
    cdef Split* best = &searcher.best
    cdef intp lane, winner = 0
    cdef bint better
    cdef Cut cut
    scan_panel(&searcher.scanner, view, panel)
    for lane in range(1, panel.n_lanes):
        better = (panel.gains[lane] > panel.gains[winner]) | (
            (panel.gains[lane] == panel.gains[winner])
            & (lanes[lane].priority < lanes[winner].priority)
        )
        winner += (lane - winner) * better
    panel.n_lanes = 0
    if beats(panel.gains[winner], lanes[winner].priority, best):
        best.feature, best.priority = lanes[winner].feature, lanes[winner].priority
        best.keys = lanes[winner].keys
        cut = cut_of_lane(panel, winner, view.n)
        cut.key += lanes[winner].missing == MISSING_GO_RIGHT
        take_cut(best, cut, lanes[winner].missing)


cdef inline void take_cut(Split* split, Cut cut, Missing missing) noexcept nogil:
    split.merit = split.gain = cut.gain
    split.rank = cut.key
    split.missing = missing
    if missing == MISSING_GO_LEFT and cut.key == 0:  # missing values alone always go right
        split.rank, split.missing = 0x7FFFFFFF, MISSING_GO_RIGHT


cdef void split_with_missing(
    Searcher* searcher, const View* view, Keys* keys, Split* split
) noexcept nogil:
    """Scan downwards and then upwards, with the missing values just before the first value."""
    cdef u32 high = keys.range.high, start
    reverse_keys(keys.keys, view.n, high + 1, &start)
    keys.range = KeyRange(0, start)
    keys.direction = -keys.direction
    cdef Cut cut = scan(&searcher.scanner, view, keys, searcher.best.merit)
    cut.key = high - cut.key
    take_cut(split, cut, MISSING_GO_RIGHT)
    if start == 1 and keys.direction == 0:
        return
    reverse_keys(keys.keys, view.n, start + 1, &keys.range.high)
    keys.direction = -keys.direction
    cut = scan(&searcher.scanner, view, keys, max(searcher.best.merit, split.merit))
    if cut.gain > split.gain:
        take_cut(split, Cut(cut.gain, cut.key and cut.key + high - start), MISSING_GO_LEFT)


cdef vectorised reverse_keys(u32* keys, intp n, u32 end, u32* highest) noexcept nogil:
    """Count keys down from `end`, but leave zeros alone."""
    cdef u32 high = 0
    cdef intp i
    for i in range(n):
        keys[i] = end - keys[i] if keys[i] else 0
        high = max(high, keys[i])
    highest[0] = high


cdef void split_levels(
    Searcher* searcher, const View* view, const Column* column, u32* keys, u64 seed, Split* split
) noexcept nogil:
    cdef Levels* levels = &searcher.levels
    cdef double handicap = 0
    list_levels(levels, keys, view.n)
    if searcher.random:
        split.gain = random_subset(levels, &searcher.scanner, view, keys, seed)
    else:
        if column.n_ranks - 1 > MANY_LEVELS and levels.count > 2:
            # With enough levels any noise can be fitted: by chance alone, each explains this
            # share of the impurity. A column of identifiers is left with no merit at all.
            handicap = view.ceiling * (levels.count - 2) / (view.n_whole - 2)
        if searcher.best.merit > 0 and view.ceiling - handicap < searcher.best.merit:
            split.merit = -1
            return
        split.gain = best_subset(
            levels, &searcher.scanner, view, keys,
            searcher.best.merit + handicap * (1 - 1e-9) if searcher.best.merit > 0 else -1,
        )
    split.merit = max(split.gain - handicap, 0.0) if split.gain >= 0 else -1
    split.n_right = levels.n_right


cdef inline bint draw_threshold(
    const double* values, intp n, u64 seed, Keys* keys, Split* split
) noexcept nogil:
    """Draw a threshold uniformly, and a side for missing values. False if nothing varies."""
    cdef double low = INFINITY, high = -INFINITY
    cdef intp i, n_missing = 0
    for i in range(n):
        low = values[i] if values[i] < low else low
        high = values[i] if values[i] > high else high
        n_missing += values[i] != values[i]
    if n_missing == n or (low == high and n_missing == 0):
        return False
    cdef double share = random_share(&seed)
    split.threshold = max(low, -DBL_MAX) * (1 - share) + min(high, DBL_MAX) * share
    if not low <= split.threshold < high:
        split.threshold = low
    split.missing = NONE_MISSING
    if n_missing:
        split.missing = MISSING_GO_RIGHT if random_share(&seed) < 0.5 else MISSING_GO_LEFT
    if low == high:
        split.threshold, split.missing = INFINITY, MISSING_GO_RIGHT
    mark_right(values, n, split, keys.keys)
    keys.range = KeyRange(0, 1)
    return True
