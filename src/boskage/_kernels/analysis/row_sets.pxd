# Sets of rows that go down a tree together, and what their leaves add.

from ..common.types cimport intp, u32
from ..tree.nodes cimport (
    LEVEL_BITS, LEVEL_LIST, MISSING_RIGHT_BIT, Node, Share, TreeView, has_level,
)

ctypedef struct Rows:
    u32* ids
    intp n

ctypedef struct Term:
    intp column
    double value


cdef inline intp partition(
    Rows rows, const double* x, const Node* node, const u32* levels
) noexcept nogil:
    """Move the rows that go left to the front, and count them. No branch depends on a row."""
    cdef bint by_level = node.feature & (LEVEL_BITS | LEVEL_LIST), right
    cdef bint missing_right = node.feature >> MISSING_RIGHT_BIT
    cdef double threshold = node.threshold
    cdef intp i, n_left = 0
    cdef u32 row
    for i in range(rows.n):
        row = rows.ids[i]
        if by_level:
            right = has_level(node, levels, x[row])
        elif missing_right:
            right = not x[row] <= threshold
        else:
            right = x[row] > threshold
        rows.ids[i] = rows.ids[n_left]
        rows.ids[n_left] = row
        n_left += not right
    return n_left


cdef inline intp read_leaf(const TreeView* tree, const Node* leaf, Term* terms) noexcept nogil:
    """List what a leaf adds to the columns of the sum, and count those."""
    cdef const Share* shares
    cdef intp k
    if tree.n_values:
        for k in range(tree.n_values):
            terms[k].column = tree.column + k
            terms[k].value = tree.weight * tree.values[(leaf - tree.nodes) * tree.n_values + k]
        return tree.n_values
    shares, k = tree.shares + leaf.first_share, 0
    while k == 0 or not shares[k - 1].last:
        terms[k] = Term(tree.column + shares[k].column, tree.weight * shares[k].value)
        k += 1
    return k
