# A step down a tree is a chain of dependent loads, so many (row, tree) pairs step in turn, without
# branches, and the processor overlaps them.

from libc.string cimport memcpy

from ..common.filter cimport pick
from ..common.types cimport SLACK, Number, intp, prefetch, u32, u64
from ..tree.nodes cimport (
    FEATURE_MASK, LEVEL_BITS, LEVEL_LIST, MISSING_RIGHT_BIT, Node, goes_right, has_level,
)

cdef enum:
    NODE_BITS = 4  # a node takes 16 bytes
    MAX_LANES = 256
    FEW_LANES = 24  # or fewer do not repay vectors
    STEPS = 4  # between two looks for the lanes that have reached a leaf

ctypedef struct Lanes:
    intp n
    bint far  # whether the trees are so large that vectors would only wait for memory
    intp nodes[MAX_LANES + SLACK]  # their addresses, as numbers that a vector can add to
    const char* rows[MAX_LANES]
    u32 slots[MAX_LANES]  # each lane's first place, by which the next two go
    const u32* levels[MAX_LANES]
    const Node* reached[MAX_LANES]


cdef inline void descend(Number kind, Lanes* lanes, bint has_levels) noexcept nogil:
    """Step each lane down to a leaf, dropping lanes as they arrive."""
    cdef intp i, node, kept, n = lanes.n
    for i in range(n):
        lanes.slots[i] = i
    while n:
        for _ in range(STEPS):
            if n > FEW_LANES and not lanes.far:
                step_many(kind, lanes, n, has_levels)
            else:
                step_singly(kind, lanes, n)
        kept = 0
        for i in range(n):
            node = lanes.nodes[kept] = lanes.nodes[i]
            lanes.reached[lanes.slots[i]] = <const Node*>node
            lanes.rows[kept], lanes.slots[kept] = lanes.rows[i], lanes.slots[i]
            kept += (<const Node*>node).jump != 0
        n = kept


cdef inline void step_singly(Number kind, Lanes* lanes, intp n) noexcept nogil:
    cdef const Node* node
    cdef double value
    cdef intp i
    for i in range(n):
        node = <const Node*>lanes.nodes[i]
        value = (<const Number*>lanes.rows[i])[node.feature & FEATURE_MASK]
        node += node.jump + goes_right(node, lanes.levels[lanes.slots[i]], value)
        prefetch(node)
        lanes.nodes[i] = <intp>node


cdef inline void step_many(Number kind, Lanes* lanes, intp n, bint has_levels) noexcept nogil:
    """Only the loads are made one by one. Lanes at a set of levels wait for a loop of their own."""
    cdef double thresholds[MAX_LANES + SLACK]
    cdef u64 links[MAX_LANES + SLACK]  # each node's jump, above its feature
    cdef Number values[MAX_LANES + SLACK]
    cdef const Node* node
    cdef u64 link, right
    cdef intp i
    for i in range(n):
        node = <const Node*>lanes.nodes[i]
        memcpy(&link, &node.feature, 8)
        thresholds[i], links[i] = node.threshold, link
        values[i] = (<const Number*>lanes.rows[i])[link & FEATURE_MASK]
    for i in range((n + 15) & ~15):
        link = 0 if links[i] & (LEVEL_BITS | LEVEL_LIST) else links[i]
        right = values[i] > thresholds[i]
        right = (link >> MISSING_RIGHT_BIT) & 1 if values[i] != values[i] else right
        lanes.nodes[i] += ((link >> 32) + right) << NODE_BITS if link == links[i] else 0
    if has_levels:
        step_sets(lanes, n, links, values)


cdef inline void step_sets(
    Lanes* lanes, intp n, const u64* links, const Number* values
) noexcept nogil:
    cdef u32 flags[MAX_LANES + SLACK]
    cdef u32 waiting[MAX_LANES + SLACK]
    cdef const Node* node
    cdef intp i, k
    for i in range((n + 15) & ~15):
        flags[i] = links[i] & (LEVEL_BITS | LEVEL_LIST)
    for k in range(pick(flags, n, 1, 0xFFFFFFFFU, waiting)):
        i = waiting[k]
        node = <const Node*>lanes.nodes[i]
        node += node.jump + has_level(node, lanes.levels[lanes.slots[i]], values[i])
        lanes.nodes[i] = <intp>node
