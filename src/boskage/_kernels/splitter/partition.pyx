"""Carry out a split: encode it as a node, and move the rows to its children."""

from libc.float cimport FLT_EPSILON, FLT_MAX, FLT_MIN

from ..common.filter cimport pick
from ..common.sort cimport entry, index_of, sort_entries
from ..common.types cimport OK, SLACK, Status, intp, prefetch, u32, u64, vectorised
from ..criteria.criterion cimport NodeView
from ..data.columns cimport Column, Table, gather_ranks, gather_values, value_at
from ..tree.builder cimport TreeBuilder, add_levels
from ..tree.nodes cimport (
    FEATURE_MASK, LEVEL_BITS, LEVEL_LIST, MISSING_RIGHT_BIT, MISSING_UNDECIDED, Node,
)
from .categorical cimport Levels
from .cuts cimport MISSING_GO_RIGHT, NONE_MISSING, Split
from .random_splitter cimport mark_right
from .searcher cimport Searcher
from .sparse cimport locate_rows

cdef enum:
    BATCH = 128
    BLOCK = 256

ctypedef struct Gap:
    # Entries for the last row on the left of a cut, and the first on its right.
    u64 below
    u64 above
    intp n_left


cdef Status partition_rows(
    Searcher* searcher, const Split* split, const NodeView* view, const u32* positions,
    Rows source, Rows target, TreeBuilder* tree, Outcome* outcome,
) noexcept nogil:
    """Copy the view's rows from `source` to `target`, those of the left child first."""
    cdef const Column* column = &searcher.table.columns[split.feature]
    cdef const u32* at = locate_rows(&searcher.selector, column, view, positions)
    cdef u32* keys = searcher.keys
    cdef u32 cut = 0, missing_last = 0
    cdef bint ranks_numbers = not (column.categorical or searcher.random)
    cdef Gap gap
    if split.keys != NULL:
        keys = split.keys
    elif column.ranks != NULL:
        gather_ranks(column, at, view.n, keys)
    else:
        gather_values(column, at, view.n, searcher.values, 1)
        mark_right(searcher.values, view.n, split, keys)
    if column.categorical:
        mark_right_levels(searcher.levels.number_of_rank, split, keys, view.n)
    if ranks_numbers:
        missing_last = split.missing == MISSING_GO_RIGHT  # wraps rank 0 round to the highest key
        cut = split.rank - missing_last

    find_gap(keys, at, view.n, missing_last, cut, &gap)
    move_rows(keys, view.n, missing_last, cut, gap.n_left, source, target)
    if ranks_numbers:
        encode_gap(gap.below, gap.above, outcome)
    elif not column.categorical:
        outcome.node.threshold = split.threshold
    outcome.n_left = gap.n_left
    return encode_split(searcher, split, tree, outcome)


cdef Status encode_split(
    Searcher* searcher, const Split* split, TreeBuilder* tree, Outcome* outcome
) noexcept nogil:
    """Fill in all of the node but a number's threshold."""
    cdef Levels* levels = &searcher.levels
    cdef intp i
    outcome.node.feature = split.feature
    if searcher.table.columns[split.feature].categorical:
        for i in range(split.n_right):
            levels.order[i] = entry(split.right_ranks[i] - 1, 0)
        sort_entries(levels.order, split.n_right, levels.spare)
        return add_levels(tree, levels.order, split.n_right, &outcome.node)
    if split.missing == NONE_MISSING:
        outcome.node.feature |= MISSING_UNDECIDED
    elif split.missing == MISSING_GO_RIGHT:
        outcome.node.feature |= 1U << MISSING_RIGHT_BIT
    return OK


cdef void encode_gap(u64 below, u64 above, Outcome* outcome) noexcept nogil:
    """Keep the rows on either side of the cut, for `read_thresholds`."""
    outcome.node.row_below, outcome.node.row_above = index_of(below), index_of(above)


cdef void read_thresholds(TreeBuilder* tree, const Table* table) noexcept nogil:
    """Replace the pair of rows that `partition_rows` leaves in each split by their midpoint.

    The caller's table is not in cache, and here the waits for it overlap.
    """
    cdef const Column* column
    cdef Node* node
    cdef u32 waiting[BATCH + 1]
    cdef double below, above
    cdef intp i, n, first = 0
    while first < tree.n_nodes:
        n = 0
        while n < BATCH and first < tree.n_nodes:
            waiting[n] = first
            node = &tree.nodes[first]
            n += (node.jump != 0) & (node.feature & (LEVEL_BITS | LEVEL_LIST) == 0)
            first += 1
        for i in range(n):
            node = &tree.nodes[waiting[i]]
            column = &table.columns[node.feature & FEATURE_MASK]
            prefetch(column.data + node.row_below * column.stride)
            prefetch(column.data + node.row_above * column.stride)
        for i in range(n):
            node = &tree.nodes[waiting[i]]
            column = &table.columns[node.feature & FEATURE_MASK]
            below = value_at(column, node.row_below)
            above = value_at(column, node.row_above)
            node.threshold = midpoint(below, above)
            if tree.margins:
                tree.margins[waiting[i]] = margin(node.threshold - below, above - node.threshold)


cdef inline float margin(double down, double up) noexcept nogil:
    """The lesser distance, never overstated by rounding; 0 beside a missing or infinite value."""
    cdef double least = min(down, up)
    if not (down + up < FLT_MAX and least > FLT_MIN):
        return 0
    return <float>(least if <float>least == least else least * (1 - FLT_EPSILON))


cdef void mark_right_levels(u32* is_right, const Split* split, u32* keys, intp n) noexcept nogil:
    cdef intp i
    for i in range(split.n_right):
        is_right[split.right_ranks[i]] = 1
    for i in range(n):
        keys[i] = is_right[keys[i]]
    for i in range(split.n_right):
        is_right[split.right_ranks[i]] = 0


cdef vectorised find_gap(
    const u32* keys, const u32* at, intp n, u32 missing_last, u32 cut, Gap* gap
) noexcept nogil:
    # Measured from the cut, left entries wrap round to the top of the range.
    cdef u64 origin = entry(cut + 1, 0), lowest = <u64>-1, highest = 0, distance
    cdef u32 n_left = 0
    cdef intp i
    for i in range(n):
        distance = entry(keys[i] - missing_last, at[i]) - origin
        lowest = min(lowest, distance)
        highest = max(highest, distance)
        n_left += keys[i] - missing_last <= cut
    gap[0] = Gap(highest + origin, lowest + origin, n_left)


cdef inline void move_rows(
    const u32* keys, intp n, u32 missing_last, u32 cut, intp n_left, Rows source, Rows target
) noexcept nogil:
    """Stable, so that rows stay ascending and gathers run forwards; and free of branches."""
    cdef u32 picked[BLOCK + SLACK]
    cdef intp size, count, start = 0, left = 0
    while start < n:
        size = min(<intp>BLOCK, n - start)
        count = pick(keys + start, size, missing_last, cut + missing_last, picked)
        pick(keys + start, size, cut + missing_last + 1, missing_last - 1, picked + count)
        copy_rows(rows_from(source, start), picked, count, rows_from(target, left))
        copy_rows(
            rows_from(source, start), picked + count, size - count,
            rows_from(target, n_left + start - left),
        )
        left += count
        start += size


cdef inline void copy_rows(Rows source, const u32* picked, intp n, Rows target) noexcept nogil:
    cdef intp i, at
    for i in range(n):
        at = picked[i]
        target.rows[i], target.samples[i] = source.rows[at], source.samples[at]
