# Rows of a very wide, sparse table take the same long paths, for want of nearly every feature. So
# 64 of them go down a tree together, as the bits of a word, and part only where one has a value.

from ..common.sort cimport count_below
from ..common.types cimport bits_of, i64, intp, u32, u64
from ..tree.nodes cimport FEATURE_MASK, Node, TreeView, goes_right

cdef enum:
    CROWD_ROWS = 64

ctypedef struct SparseRows:
    const i64* starts
    const u32* columns  # ascending in each row
    const double* values

ctypedef struct Crowd:
    const Node* node
    u64 rows


cdef inline intp lowest_bit(u64 bits) noexcept nogil:
    return <intp>((bits_of(<double>(bits & -bits)) >> 52) - 1023)


cdef inline void mark_stored(
    SparseRows table, const intp* rows, intp n, u64* stored, bint clear
) noexcept nogil:
    """Note in `stored`, for each column, which of the rows have a value."""
    cdef intp i
    cdef i64 j
    for i in range(n):
        for j in range(table.starts[rows[i]], table.starts[rows[i] + 1]):
            stored[table.columns[j]] = 0 if clear else stored[table.columns[j]] | (1ULL << i)


cdef inline void descend_together(
    const TreeView* tree, SparseRows table, const intp* rows, intp n, const u64* stored, u32* leaves
) noexcept nogil:
    cdef Crowd waiting[CROWD_ROWS]
    cdef Crowd crowd
    cdef u64 right
    cdef intp n_waiting = 1
    waiting[0] = Crowd(tree.nodes, <u64>-1 >> (CROWD_ROWS - n))
    while n_waiting:
        n_waiting -= 1
        crowd = waiting[n_waiting]
        while crowd.node.jump:
            right = part_crowd(crowd, tree.levels, table, rows, stored)
            crowd.node += crowd.node.jump
            if right == crowd.rows:
                crowd.node += 1
            elif right:
                waiting[n_waiting] = Crowd(crowd.node + 1, right)
                n_waiting += 1
                crowd.rows ^= right
        while crowd.rows:
            leaves[lowest_bit(crowd.rows)] = crowd.node - tree.nodes
            crowd.rows &= crowd.rows - 1


cdef inline u64 part_crowd(
    Crowd crowd, const u32* levels, SparseRows table, const intp* rows, const u64* stored
) noexcept nogil:
    """The rows that go right."""
    cdef u32 feature = crowd.node.feature & FEATURE_MASK
    cdef u64 others = crowd.rows & stored[feature]
    cdef u64 right = crowd.rows ^ others if goes_right(crowd.node, levels, 0) else 0
    cdef intp i, at
    while others:
        i = lowest_bit(others)
        at = table.starts[rows[i]]
        at += count_below(table.columns + at, table.starts[rows[i] + 1] - at, feature)
        right |= <u64>goes_right(crowd.node, levels, table.values[at]) << i
        others &= others - 1
    return right
