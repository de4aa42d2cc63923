# A step down a tree is a chain of dependent loads, so many (row, tree) pairs step in turn, without
# branches, and the processor overlaps them.

from .base cimport Number, intp, prefetch, u32
from .nodes cimport FEATURE_MASK, LEVEL_BITS, LEVEL_LIST, Node, TreeView, exceeds, has_level

cdef enum:
    MAX_LANES = 256
    STEPS = 4  # between two looks for the lanes that have reached a leaf

cdef enum Steps:
    PLAIN
    OFTEN_MISSING
    WITH_LEVELS

ctypedef struct Lane:
    const Node* node
    const char* row


cdef inline void descend(
    Number kind, Lane* lanes, intp n_rows, const TreeView* trees, intp n_trees, Steps steps,
    const Node** reached,
) noexcept nogil:
    """Step each lane down to a leaf, dropping lanes as they arrive."""
    cdef u32 slots[MAX_LANES]
    cdef const u32* levels[MAX_LANES]
    cdef intp i, t, kept, n = n_rows * n_trees
    cdef Lane lane
    for i in range(n):
        slots[i] = i
    for t in range(n_trees if steps == WITH_LEVELS else 0):
        for i in range(n_rows):
            levels[t * n_rows + i] = trees[t].levels
    while n:
        for _ in range(STEPS):
            if steps == WITH_LEVELS:
                step_any(kind, lanes, n, levels, slots)
            elif steps == OFTEN_MISSING:
                step_numbers(kind, lanes, n, True)
            else:
                step_numbers(kind, lanes, n, False)
        kept = 0
        for i in range(n):
            lane = lanes[i]
            reached[slots[i]] = lane.node
            lanes[kept], slots[kept] = lane, slots[i]
            kept += lane.node.jump != 0
        n = kept


cdef inline double value_for(Number kind, Lane lane) noexcept nogil:
    return (<const Number*>lane.row)[lane.node.feature & FEATURE_MASK]


cdef inline void step_numbers(Number kind, Lane* lanes, intp n, bint often_missing) noexcept nogil:
    cdef const Node* node
    cdef double value
    cdef intp i
    for i in range(n):
        node, value = lanes[i].node, value_for(kind, lanes[i])
        if often_missing or value != value:
            node += node.jump + exceeds(node, value)
        else:
            node += node.jump + (value > node.threshold)
        prefetch(node)
        lanes[i].node = node


cdef inline void step_any(
    Number kind, Lane* lanes, intp n, const u32** levels, const u32* slots
) noexcept nogil:
    """Lanes at a set of levels wait for a second loop, so that no branch has to tell them apart."""
    cdef u32 waiting[MAX_LANES]
    cdef const Node* node
    cdef Lane* lane
    cdef intp i, is_set, n_waiting = 0
    for i in range(n):
        node = lanes[i].node
        is_set = node.feature & (LEVEL_BITS | LEVEL_LIST) != 0
        node += (node.jump + exceeds(node, value_for(kind, lanes[i]))) & (is_set - 1)
        prefetch(node)
        lanes[i].node, waiting[n_waiting] = node, i
        n_waiting += is_set
    for i in range(n_waiting):
        lane = &lanes[waiting[i]]
        lane.node += lane.node.jump + has_level(
            lane.node, levels[slots[waiting[i]]], value_for(kind, lane[0])
        )
