"""Try one feature by itself, from its keys: numbers, numbers with missing values, or levels."""

from ..common.tolerances cimport BOUND_TOLERANCE
from ..common.types cimport intp, u32, u64, vectorised
from ..criteria.criterion cimport NO_TIE, Item, NodeView, Response
from ..data.columns cimport Column, KeyRange
from .categorical cimport (
    MANY_LEVELS, Levels, best_subset, can_merge, count_effective, list_levels, merge_levels,
    random_subset,
)
from .cuts cimport MISSING_GO_LEFT, MISSING_GO_RIGHT, NONE_MISSING, Cut, Split, beats, take_cut
from .scan cimport Keys, scan
from .searcher cimport Searcher


cdef void split_feature(
    Searcher* searcher, const NodeView* view, Keys* keys, u64 seed, Split* split
) noexcept nogil:
    cdef const Column* column = &searcher.table.columns[split.feature]
    keys.direction = searcher.directions[split.feature] if view.monotonic else 0
    if column.categorical:
        if view.tied_gain != NO_TIE and split.feature != view.tied_feature:
            return  # its gain is not comparable, since it may be reached by chance
        split.keys = NULL
        split_levels(searcher, view, column, keys.keys, seed, split)
    elif searcher.random:
        split.net_gain = split.gain = scan(&searcher.scanner, view, keys, -1).gain
    elif column.has_missing and keys.range.low == 0:
        split.keys = NULL
        split_with_missing(searcher, view, keys, split)
    else:
        take_cut(split, scan(&searcher.scanner, view, keys, searcher.best.net_gain), NONE_MISSING)
    if beats(split.net_gain, split.priority, &searcher.best):
        split.right_ranks = searcher.best.right_ranks
        if column.categorical:
            split.right_ranks, searcher.levels.right = searcher.levels.right, split.right_ranks
        searcher.best = split[0]


cdef void split_with_missing(
    Searcher* searcher, const NodeView* view, Keys* keys, Split* split
) noexcept nogil:
    """Scan downwards and then upwards, with the missing values first.

    They can be alone only on the right, so going upwards they have the key of the lowest value.
    """
    cdef u32 high = keys.range.high, start
    reverse_keys(keys.keys, view.n, high + 1, &start)
    keys.range = KeyRange(0, start)
    keys.direction = -keys.direction
    cdef Cut cut = scan(&searcher.scanner, view, keys, searcher.best.net_gain)
    cut.key = high - cut.key
    take_cut(split, cut, MISSING_GO_RIGHT)
    if start == 1:
        return
    reverse_keys(keys.keys, view.n, start, &keys.range.high)
    keys.direction = -keys.direction
    cut = scan(&searcher.scanner, view, keys, max(searcher.best.net_gain, split.net_gain))
    if cut.gain > split.gain:
        take_cut(split, Cut(cut.gain, cut.key + high + 1 - start), MISSING_GO_LEFT)


cdef vectorised reverse_keys(u32* keys, intp n, u32 end, u32* highest) noexcept nogil:
    """Count keys down from `end`, but leave zeros alone."""
    cdef u32 key, high = 0
    cdef intp i
    for i in range(n):
        keys[i] = key = (end - keys[i]) & -<u32>(keys[i] != 0)
        high = max(high, key)
    highest[0] = high


cdef void split_levels(
    Searcher* searcher, const NodeView* view, const Column* column, u32* keys, u64 seed,
    Split* split
) noexcept nogil:
    cdef Levels* levels = &searcher.levels
    cdef double bias = 0, floor = -1
    cdef const NodeView* whole = view
    cdef Response response
    cdef NodeView merged
    if can_merge(view, column.n_ranks):
        merged, response = view[0], view.responses[0]
        response.items, response.labels = levels.merged_items, levels.merged_labels
        merged.n = merge_levels(
            view, keys, column.n_ranks, <Item*>searcher.scanner.cells, &response
        )
        merged.responses = &response
        view = &merged
    list_levels(levels, keys, view.n)
    if levels.count < 2:  # all but one have no weight to speak of
        split.gain = -1
    elif searcher.random:
        split.gain = random_subset(levels, &searcher.scanner, view, keys, seed)
    else:
        bias = chance_gain(view, column, levels.count, whole.n_effective or whole.n)
        if bias and searcher.best.net_gain > 0 and view.max_gain - bias < searcher.best.net_gain:
            split.net_gain = -1
            return
        if searcher.best.net_gain > 0:
            floor = searcher.best.net_gain + bias * (1 - BOUND_TOLERANCE)
        split.gain = best_subset(levels, &searcher.scanner, view, keys, floor)
        if bias and not whole.n_effective and split.gain - bias >= searcher.best.net_gain:
            bias = chance_gain(view, column, levels.count, count_effective(whole))
    split.net_gain = max(split.gain - bias, 0.0) if split.gain >= 0 else -1
    split.n_right = levels.n_right


cdef inline double chance_gain(
    const NodeView* view, const Column* column, intp n_levels, double n_rows
) noexcept nogil:
    """What so many levels would gain on noise. Less this, an identifier gains nothing."""
    if column.n_ranks - 1 <= MANY_LEVELS or n_levels == 2 or view.tied_gain != NO_TIE:
        return 0
    return view.max_gain * (n_levels - 2) / (max(n_rows, n_levels) - 2)
