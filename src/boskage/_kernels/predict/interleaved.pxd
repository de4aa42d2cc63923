# Interleaved traversal. A step down a tree is a chain of dependent loads, so many descents, each of
# one row in one tree, step in turn without branches, and the processor overlaps them.

from libc.string cimport memcpy

from ..common.filter cimport pick
from ..common.types cimport SLACK, Number, intp, prefetch, u32, u64
from ..tree.nodes cimport (
    FEATURE_MASK, LEVEL_BITS, LEVEL_LIST, MISSING_RIGHT_BIT, Node, goes_right, has_level,
)

cdef enum:
    NODE_BITS = 4  # a node takes 16 bytes
    MAX_DESCENTS = 256
    FEW_DESCENTS = 24  # or fewer do not repay vectors
    STEPS = 4  # between two looks for the descents that have reached a leaf

ctypedef struct Descents:
    intp n
    bint uncached  # whether the trees are so large that vectors would only wait for memory
    intp nodes[MAX_DESCENTS + SLACK]  # their addresses, as numbers that a vector can add to
    const char* rows[MAX_DESCENTS]
    u32 origins[MAX_DESCENTS]  # each descent's first position, which indexes the next two arrays
    const u32* levels[MAX_DESCENTS]
    const Node* reached[MAX_DESCENTS]


cdef inline void descend(Number kind, Descents* descents, bint has_levels) noexcept nogil:
    """Step each descent down to a leaf, dropping them as they arrive."""
    cdef intp i, node, kept, n = descents.n
    cdef u32 jumps[MAX_DESCENTS]
    cdef u32 origin
    cdef const char* row
    for i in range(n):
        descents.origins[i] = i
    while n:
        for _ in range(STEPS):
            if n > FEW_DESCENTS and not descents.uncached:
                step_many(kind, descents, n, has_levels)
            else:
                step_singly(kind, descents, n)
        kept = 0
        for i in range(n):  # in a loop of their own, these loads do not wait for each other
            jumps[i] = (<const Node*>descents.nodes[i]).jump
        for i in range(n):
            node, row, origin = descents.nodes[i], descents.rows[i], descents.origins[i]
            descents.reached[origin] = <const Node*>node
            descents.nodes[kept], descents.rows[kept], descents.origins[kept] = node, row, origin
            kept += jumps[i] != 0
        n = kept


cdef inline void step_singly(Number kind, Descents* descents, intp n) noexcept nogil:
    cdef const Node* node
    cdef double value
    cdef intp i
    for i in range(n):
        node = <const Node*>descents.nodes[i]
        value = (<const Number*>descents.rows[i])[node.feature & FEATURE_MASK]
        node += node.jump + goes_right(node, descents.levels[descents.origins[i]], value)
        prefetch(node)
        descents.nodes[i] = <intp>node


cdef inline void step_many(Number kind, Descents* descents, intp n, bint has_levels) noexcept nogil:
    """Only the loads are made one by one. Descents at a set of levels get a loop of their own."""
    cdef double thresholds[MAX_DESCENTS + SLACK]
    cdef u64 links[MAX_DESCENTS + SLACK]  # each node's jump, above its feature
    cdef Number values[MAX_DESCENTS + SLACK]
    cdef const Node* node
    cdef u64 link, right
    cdef intp i
    for i in range(n):
        node = <const Node*>descents.nodes[i]
        memcpy(&link, &node.feature, 8)
        thresholds[i], links[i] = node.threshold, link
        values[i] = (<const Number*>descents.rows[i])[link & FEATURE_MASK]
    for i in range((n + 15) & ~15):
        link = 0 if links[i] & (LEVEL_BITS | LEVEL_LIST) else links[i]
        right = values[i] > thresholds[i]
        right = (link >> MISSING_RIGHT_BIT) & 1 if values[i] != values[i] else right
        descents.nodes[i] += ((link >> 32) + right) << NODE_BITS if link == links[i] else 0
    if has_levels:
        step_sets(descents, n, links, values)


cdef inline void step_sets(
    Descents* descents, intp n, const u64* links, const Number* values
) noexcept nogil:
    cdef u32 flags[MAX_DESCENTS + SLACK]
    cdef u32 waiting[MAX_DESCENTS + SLACK]
    cdef const Node* node
    cdef intp i, k
    for i in range((n + 15) & ~15):
        flags[i] = links[i] & (LEVEL_BITS | LEVEL_LIST)
    for k in range(pick(flags, n, 1, 0xFFFFFFFFU, waiting)):
        i = waiting[k]
        node = <const Node*>descents.nodes[i]
        node += node.jump + has_level(node, descents.levels[descents.origins[i]], values[i])
        descents.nodes[i] = <intp>node
