"""Carry out a split: word it as a node, and move the rows to its children."""

from libc.math cimport INFINITY

from .base cimport OK, Status, intp, prefetch, u32, u64, vectorised
from .builder cimport Builder, add_levels
from .columns cimport Column, gather_ranks, gather_values, value_at
from .levels cimport Levels
from .nodes cimport MISSING_RIGHT_BIT, MISSING_UNDECIDED, Node
from .response cimport View
from .search cimport MISSING_GO_RIGHT, NONE_MISSING, Searcher, Split, mark_right
from .sort cimport entry, index_of, sort_entries
from .sparse cimport locate_rows

ctypedef struct Gap:
    # Entries for the last row on the left of a cut, and the first on its right.
    u64 below
    u64 above
    intp n_left


cdef Status partition(
    Searcher* searcher, const Split* split, const View* view, const u32* positions,
    Rows source, Rows target, Builder* tree, Node* node, intp* n_left,
) noexcept nogil:
    """Copy the view's rows from `source` to `target`, those of the left child first."""
    cdef const Column* column = &searcher.table.columns[split.feature]
    cdef const u32* at = locate_rows(&searcher.selector, column, view, positions)
    cdef u32* keys = searcher.keys
    cdef u32 cut = 0, turn = 0
    cdef Status status = OK
    cdef Gap gap
    node.feature = split.feature
    if column.categorical:
        gather_ranks(column, at, view.n, keys)
        status = apply_levels(&searcher.levels, split, keys, view.n, tree, node)
    else:
        if split.missing == NONE_MISSING:
            node.feature |= MISSING_UNDECIDED
        elif split.missing == MISSING_GO_RIGHT:
            node.feature |= 1U << MISSING_RIGHT_BIT
        if searcher.random:
            gather_values(column, at, view.n, searcher.values)
            mark_right(searcher.values, view.n, split, keys)
            node.threshold = split.threshold
        else:
            gather_ranks(column, at, view.n, keys)
            turn = split.missing == MISSING_GO_RIGHT  # wraps rank 0 round to the highest key
            cut = split.rank - turn

    find_gap(keys, at, view.n, turn, cut, &gap)
    prefetch(column.data + index_of(gap.below) * column.stride)
    prefetch(column.data + index_of(gap.above) * column.stride)
    move_rows(keys, view.n, turn, cut, gap.n_left, source, target)
    if not (column.categorical or searcher.random):
        node.threshold = midpoint(
            value_at(column, index_of(gap.below)), value_at(column, index_of(gap.above))
        )
    n_left[0] = gap.n_left
    return status


cdef inline double midpoint(double below, double above) noexcept nogil:
    """At least `below` and less than `above`, which is NaN if only missing values go right."""
    cdef double middle = below / 2 + above / 2
    if above != above:
        return INFINITY
    return middle if below <= middle < above else below


cdef Status apply_levels(
    Levels* levels, const Split* split, u32* keys, intp n, Builder* tree, Node* node,
) noexcept nogil:
    cdef u32* is_right = levels.number_of_rank
    cdef intp i
    for i in range(split.n_right):
        is_right[split.right_ranks[i]] = 1
        levels.order[i] = entry(split.right_ranks[i] - 1, 0)
    for i in range(n):
        keys[i] = is_right[keys[i]]
    for i in range(split.n_right):
        is_right[split.right_ranks[i]] = 0
    sort_entries(levels.order, split.n_right, levels.spare)
    return add_levels(tree, levels.order, split.n_right, node)


cdef vectorised find_gap(
    const u32* keys, const u32* at, intp n, u32 turn, u32 cut, Gap* gap
) noexcept nogil:
    # Measured from the cut, left entries wrap round to the top of the range.
    cdef u64 origin = entry(cut + 1, 0), lowest = <u64>-1, highest = 0, distance
    cdef u32 n_left = 0
    cdef intp i
    for i in range(n):
        distance = entry(keys[i] - turn, at[i]) - origin
        lowest = min(lowest, distance)
        highest = max(highest, distance)
        n_left += keys[i] - turn <= cut
    gap[0] = Gap(highest + origin, lowest + origin, n_left)


cdef inline void move_rows(
    const u32* keys, intp n, u32 turn, u32 cut, intp n_left, Rows source, Rows target
) noexcept nogil:
    """Stable, so that rows stay ascending and gathers run forwards; and free of branches."""
    cdef intp i, place, is_left, left = 0, right = n_left
    for i in range(n):
        is_left = keys[i] - turn <= cut
        place = right ^ ((left ^ right) & -is_left)
        target.rows[place] = source.rows[i]
        target.samples[place] = source.samples[i]
        left += is_left
        right += 1 - is_left
