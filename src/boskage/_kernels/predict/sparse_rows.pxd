# Sparse traversal. Rows of a very wide table take the same long paths, as nearly all values are
# zero. So 64 of them go down a tree together, as a bit set, and part only where one has a value.

from ..common.memory cimport address_of
from ..common.sort cimport count_below
from ..common.types cimport bits_of, i64, intp, u32, u64
from ..tree.nodes cimport FEATURE_MASK, Node, TreeView, goes_right

cdef enum:
    SET_ROWS = 64

ctypedef struct SparseRows:
    const i64* starts
    const u32* columns  # ascending in each row
    const double* values

ctypedef struct RowSet:
    const Node* node
    u64 rows


cdef inline object read_csr(X, SparseRows* table):
    """Point `table` at a CSR matrix's rows. Return the arrays, which the caller must keep alive."""
    arrays = X.indptr.astype("i8"), X.indices.astype("u4"), X.data.astype("f8")
    table.starts = <const i64*>address_of(arrays[0])
    table.columns = <const u32*>address_of(arrays[1])
    table.values = <const double*>address_of(arrays[2])
    return arrays


cdef inline void scatter_row(SparseRows table, intp row, double* dense, bint clear) noexcept nogil:
    """Write a row's stored values into a dense row of zeros or, with `clear`, zero them again."""
    cdef i64 j
    for j in range(table.starts[row], table.starts[row + 1]):
        dense[table.columns[j]] = 0 if clear else table.values[j]


cdef inline void scatter_part(
    SparseRows table, intp row, intp first, intp n, double* dense
) noexcept nogil:
    """Write a row's stored values in n columns, from `first` on, into as many zeros."""
    cdef i64 j = table.starts[row], end = table.starts[row + 1]
    j += count_below(table.columns + j, end - j, first) if j < end else 0
    while j < end and table.columns[j] < first + n:
        dense[table.columns[j] - first] = table.values[j]
        j += 1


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
    cdef RowSet waiting[SET_ROWS]
    cdef RowSet row_set
    cdef u64 right
    cdef intp n_waiting = 1
    waiting[0] = RowSet(tree.nodes, <u64>-1 >> (SET_ROWS - n))
    while n_waiting:
        n_waiting -= 1
        row_set = waiting[n_waiting]
        while row_set.node.jump:
            right = rows_going_right(row_set, tree.levels, table, rows, stored)
            row_set.node += row_set.node.jump
            if right == row_set.rows:
                row_set.node += 1
            elif right:
                waiting[n_waiting] = RowSet(row_set.node + 1, right)
                n_waiting += 1
                row_set.rows ^= right
        while row_set.rows:
            leaves[lowest_bit(row_set.rows)] = row_set.node - tree.nodes
            row_set.rows &= row_set.rows - 1


cdef inline u64 rows_going_right(
    RowSet row_set, const u32* levels, SparseRows table, const intp* rows, const u64* stored
) noexcept nogil:
    """The rows that go right."""
    cdef u32 feature = row_set.node.feature & FEATURE_MASK
    cdef u64 others = row_set.rows & stored[feature]
    cdef u64 right = row_set.rows ^ others if goes_right(row_set.node, levels, 0) else 0
    cdef intp i, at
    while others:
        i = lowest_bit(others)
        at = table.starts[rows[i]]
        at += count_below(table.columns + at, table.starts[rows[i] + 1] - at, feature)
        right |= <u64>goes_right(row_set.node, levels, table.values[at]) << i
        others &= others - 1
    return right
