"""A node's part of a sparse column, at a cost that follows its stored values, not its rows.

`positions[row]` is the row's place in the tree's row list, which tells whether it is in a node.
"""

from ..common.memory cimport Arena
from ..common.paths cimport MERGED_ZEROS, note_path
from ..common.sort cimport count_below
from ..common.tolerances cimport BOUND_TOLERANCE
from ..common.types cimport bit_length, i64, intp, u32
from ..criteria.criterion cimport NO_TIE, Item, NodeView, Response, total_of_rows
from ..data.columns cimport Column, Table, rank_at
from ..data.feature_sampler cimport FeatureSampler, move_in_pool


cdef int init_selector(Selector* selector, Arena arena, intp n_rows, intp n_outputs) except -1:
    cdef intp k
    selector.at = <u32*>arena.take(n_rows, sizeof(u32))
    selector.members = <u32*>arena.take(n_rows, sizeof(u32))
    selector.responses = <Response*>arena.take(n_outputs, sizeof(Response))
    for k in range(n_outputs):
        selector.responses[k].items = <Item*>arena.take(n_rows, sizeof(Item))
        selector.responses[k].labels = <u32*>arena.take(n_rows, sizeof(u32))
    return 0


cdef intp find_stored(
    Selector* selector, const Column* column, const NodeView* view, const u32* positions
) noexcept nogil:
    """Fill `at` and `members` for the rows that the column stores, and count them."""
    cdef const u32* rows = column.rows
    cdef u32* at = selector.at
    cdef u32* members = selector.members
    cdef u32 position, start = view.start, n = view.n
    cdef intp i, first, count = 0, length = column.length - 1
    if length <= 2 * view.n * bit_length(length):
        for i in range(length):
            position = positions[rows[i]] - start
            at[count], members[count] = i, position
            count += position < n
        return count
    for i in range(view.n):
        first = count_below(rows, length, view.rows[i])  # at most the zeros' place, which is no row
        at[count], members[count] = first, i
        count += rows[first] == view.rows[i]
    return count


cdef const u32* locate_rows(
    Selector* selector, const Column* column, const NodeView* view, const u32* positions
) noexcept nogil:
    """Which of the column's values each row of the node has."""
    if column.rows == NULL:
        return view.rows
    index_all_rows(selector, column, find_stored(selector, column, view, positions), view.n)
    return selector.at


cdef void index_all_rows(
    Selector* selector, const Column* column, intp count, intp n
) noexcept nogil:
    # Members ascend, so working backwards never overwrites one that is still to be moved.
    cdef u32* at = selector.at
    cdef intp i
    for i in reversed(range(n)):
        if count and selector.members[count - 1] == i:
            count -= 1
            at[i] = at[count]
        else:
            at[i] = column.length - 1


cdef bint cannot_win(
    const Selector* selector, const Column* column, const NodeView* view, intp count, double to_beat
) noexcept nogil:
    """Whether a column surely varies, and yet its `count` stored rows cannot gain `to_beat`."""
    cdef const Response* response = view.responses
    to_beat *= 1 - BOUND_TOLERANCE
    return (
        to_beat > 0 and count < view.n and view.n_responses == 1 and column.ranks != NULL
        and view.tied_gain == NO_TIE and response.scorer.bound_subsets != NULL
        and response.scorer.bound_subsets(response, selector.members, count) < to_beat
        and rank_at(column, selector.at[0]) != rank_at(column, column.length - 1)
    )


cdef const NodeView* select_stored(
    Selector* selector, const Column* column, const NodeView* view, intp count
) noexcept nogil:
    """After `find_stored`, a view whose rows match `selector.at`.

    The zeros are merged into as few rows as keep their totals, and any limit on leaf size.
    """
    cdef intp k, n_merged = view.min_rows
    cdef Response* response
    for k in range(view.n_responses):
        if view.responses[k].scorer.by_class:
            n_merged = max(n_merged, view.responses[k].n_labels)
    if (
        2 * (count + n_merged) > view.n or view.responses.scorer.medians
        or view.responses.scorer.by_pairs
    ):
        index_all_rows(selector, column, count, view.n)
        return view

    note_path(MERGED_ZEROS)
    selector.view = view[0]
    selector.view.n = count + n_merged
    selector.view.responses = selector.responses
    for k in range(count, count + n_merged):
        selector.at[k] = column.length - 1
    for k in range(view.n_responses):
        response = &selector.responses[k]
        merge_zeros(&view.responses[k], selector.members, count, n_merged, response)
    return &selector.view


cdef inline void merge_zeros(
    const Response* whole, const u32* members, intp count, intp n_merged, Response* part
) noexcept nogil:
    cdef Item* items = part.items
    cdef u32* labels = part.labels
    cdef Item* zeros = items + count
    cdef Item rest = total_of_rows(whole)
    cdef intp i
    part[0] = whole[0]
    part.items, part.labels = items, labels
    for i in range(count):
        items[i], labels[i] = whole.items[members[i]], whole.labels[members[i]]
        rest.weight -= items[i].weight
        rest.value -= items[i].value
    for i in range(n_merged):
        zeros[i], labels[count + i] = Item(0, 0), 0
    if whole.scorer.by_class:
        for i in range(whole.n_labels):
            zeros[i].weight, labels[count + i] = whole.shares[i], i
        for i in range(count):
            zeros[labels[i]].weight -= items[i].weight
    else:
        zeros[0], labels[count] = rest, whole.n_labels > 1 and rest.value < 0


cdef intp drop_unstored(
    const Table* table, const NodeView* view, FeatureSampler* features, intp pool_size
) noexcept nogil:
    """In a small node, shrink the pool to the columns that some row stores. Return its size."""
    cdef intp i, kept = 0
    cdef i64 j
    if <double>view.n * table.row_starts[table.n_rows] > <double>pool_size * table.n_rows:
        return pool_size
    for i in range(view.n):
        for j in range(table.row_starts[view.rows[i]], table.row_starts[view.rows[i] + 1]):
            if kept <= features.pool_index[table.row_columns[j]] < pool_size:
                move_in_pool(features, table.row_columns[j], kept)
                kept += 1
    return kept
