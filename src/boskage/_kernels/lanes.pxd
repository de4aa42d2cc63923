# A step down a tree is a chain of dependent loads, so many (row, tree) pairs step in turn, without
# branches, and the processor overlaps them.

from .base cimport Number, intp, prefetch, u32
from .nodes cimport FEATURE_MASK, MISSING_RIGHT_BIT, Node, TreeView, goes_right

cdef enum:
    MAX_LANES = 256
    STEPS = 4  # between two looks for the lanes that have reached a leaf

ctypedef struct Lane:
    const Node* node
    const char* row


cdef inline const Node* step(const Node* node, const Number* row) noexcept nogil:
    cdef double value = row[node.feature & FEATURE_MASK]
    if value != value:
        return node + node.jump + (node.feature >> MISSING_RIGHT_BIT)
    return node + node.jump + (value > node.threshold)


cdef inline void descend(
    Number kind, Lane* lanes, intp n_rows, const TreeView* trees, intp n_trees, bint odd,
    const Node** reached,
) noexcept nogil:
    """Step each lane down to a leaf, dropping lanes as they arrive."""
    cdef u32 slots[MAX_LANES]
    cdef const u32* levels[MAX_LANES]
    cdef intp i, t, kept, n = n_rows * n_trees
    cdef const Node* node
    cdef Lane lane
    for i in range(n):
        slots[i] = i
    for t in range(n_trees if odd else 0):
        for i in range(n_rows):
            levels[t * n_rows + i] = trees[t].levels
    while n:
        for _ in range(STEPS):
            if odd:
                for i in range(n):
                    node = lanes[i].node
                    lanes[i].node += node.jump + goes_right(
                        node, levels[slots[i]],
                        (<const Number*>lanes[i].row)[node.feature & FEATURE_MASK],
                    )
            else:
                for i in range(n):
                    node = lanes[i].node = step(lanes[i].node, <const Number*>lanes[i].row)
                    prefetch(node)
        kept = 0
        for i in range(n):
            lane = lanes[i]
            reached[slots[i]] = lane.node
            lanes[kept], slots[kept] = lane, slots[i]
            kept += lane.node.jump != 0
        n = kept
