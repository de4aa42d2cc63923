"""Try one feature on one node: turn it into keys, whatever its kind, and scan them."""

from libc.math cimport INFINITY
from libc.float cimport DBL_MAX

from .base cimport intp, random_share, u32, u64, vectorised
from .columns cimport Column, KeyRange, Table, gather_ranks, gather_values
from .levels cimport Levels, best_subset, init_levels, list_levels, random_subset
from .memory cimport Arena
from .response cimport View
from .scan cimport Cut, Keys, init_scanner, scan
from .sparse cimport init_selector, select_stored

cdef enum:
    MANY_LEVELS = 16  # columns with more are handicapped


cdef int init_searcher(
    Searcher* searcher, Arena arena, const Table* table, intp n_outputs, intp n_classes
) except -1:
    """`n_classes` is summed over the outputs."""
    cdef intp n_rows = table.n_rows
    searcher.table = table
    searcher.keys = <u32*>arena.take(n_rows + 256, sizeof(u32))
    searcher.values = <double*>arena.take(n_rows, sizeof(double))
    init_scanner(&searcher.scanner, arena, n_rows, n_classes)
    if table.most_levels:
        init_levels(&searcher.levels, arena, n_rows, table.most_levels, n_classes + 2 * n_outputs)
        searcher.best.right_ranks = <u32*>arena.take(table.most_levels + 1, sizeof(u32))
    if table.row_starts != NULL:
        init_selector(&searcher.selector, arena, table, n_rows, n_outputs)
    return 0


cdef bint try_feature(
    Searcher* searcher, const View* view, const u32* positions, intp feature, intp priority,
    u64 seed,
) noexcept nogil:
    """Keep the feature's split if it is the best so far. Say whether the feature varies."""
    cdef const Column* column = &searcher.table.columns[feature]
    cdef const u32* at = view.rows
    cdef Keys keys
    cdef Split split
    if column.rows != NULL:
        view = select_stored(&searcher.selector, column, view, positions)
        at = searcher.selector.at
        if view == NULL:
            return False
    keys.keys = searcher.keys
    keys.direction = searcher.directions[feature] if view.monotonic else 0
    split.right_ranks = searcher.best.right_ranks
    if searcher.random and not column.categorical:
        gather_values(column, at, view.n, searcher.values)
        if not draw_threshold(searcher.values, view.n, seed, &keys, &split):
            return False
        split.merit = split.gain = scan(&searcher.scanner, view, &keys, -1).gain
    else:
        keys.range = gather_ranks(column, at, view.n, keys.keys)
        if keys.range.low == keys.range.high:
            return False
        if column.categorical:
            split_levels(searcher, view, column, seed, &split)
        elif column.has_missing and keys.range.low == 0:
            split_with_missing(searcher, view, &keys, &split)
        else:
            take_cut(&split, scan(&searcher.scanner, view, &keys, searcher.best.merit), NONE_MISSING)
    if beats(split.merit, priority, &searcher.best):
        if column.categorical:
            split.right_ranks, searcher.levels.right = searcher.levels.right, split.right_ranks
        split.feature, split.priority = feature, priority
        searcher.best = split
    return True


cdef inline void take_cut(Split* split, Cut cut, Missing missing) noexcept nogil:
    split.merit = split.gain = cut.gain
    split.rank = cut.key
    split.missing = missing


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
        if cut.key == 0:
            take_cut(split, Cut(cut.gain, high), MISSING_GO_RIGHT)
        else:
            take_cut(split, Cut(cut.gain, cut.key + high - start), MISSING_GO_LEFT)


cdef vectorised reverse_keys(u32* keys, intp n, u32 end, u32* highest) noexcept nogil:
    """Count keys down from `end`, but leave zeros alone."""
    cdef u32 high = 0
    cdef intp i
    for i in range(n):
        keys[i] = end - keys[i] if keys[i] else 0
        high = max(high, keys[i])
    highest[0] = high


cdef void split_levels(
    Searcher* searcher, const View* view, const Column* column, u64 seed, Split* split
) noexcept nogil:
    cdef Levels* levels = &searcher.levels
    cdef double handicap = 0
    list_levels(levels, searcher.keys, view.n)
    if searcher.random:
        split.gain = random_subset(levels, &searcher.scanner, view, searcher.keys, seed)
    else:
        if column.n_ranks - 1 > MANY_LEVELS and levels.count > 2:
            # With enough levels any noise can be fitted: by chance alone, each explains this
            # share of the impurity. A column of identifiers is left with no merit at all.
            handicap = view.ceiling * (levels.count - 2) / (view.n - 2)
        if searcher.best.merit > 0 and view.ceiling - handicap < searcher.best.merit:
            split.merit = -1
            return
        split.gain = best_subset(
            levels, &searcher.scanner, view, searcher.keys,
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
