"""Growable arrays for a tree's nodes, which NumPy takes over at the end without a copy."""

from libc.stdlib cimport free, realloc
from libc.string cimport memcpy, memset

import numpy as np

from ..common.memory cimport adopt
from ..common.sort cimport key_of
from ..common.tolerances cimport WEIGHT_TOLERANCE
from ..common.types cimport OK, OUT_OF_MEMORY, Status, bits_of, intp, u32, u64
from .nodes cimport (
    FEATURE_MASK, LEVEL_BITS, LEVEL_LIST, MISSING_RIGHT_BIT, MISSING_UNDECIDED, Node, Share, leaf,
)

NODE = np.dtype([("threshold", "f8"), ("feature", "u4"), ("jump", "u4")])
SHARE = np.dtype([("value", "f8"), ("column", "u4"), ("last", "u4")])
NO_FLAGS = FEATURE_MASK
LEVEL_FLAGS = LEVEL_BITS | LEVEL_LIST
LEVELS_AS_BITS = LEVEL_BITS
MISSING_UNSEEN = MISSING_UNDECIDED
MISSING_RIGHT = 1U << MISSING_RIGHT_BIT
cdef object FLOAT = np.dtype("f8"), COUNT = np.dtype("u4"), MARGIN = np.dtype("f4")
cdef object NO_MARGINS = np.frombuffer(b"", MARGIN), NO_SHARES = np.frombuffer(b"", SHARE)
cdef object NO_LEVELS = np.frombuffer(b"", COUNT)


def make_leaves(first_shares):
    """Nodes for leaves whose shares start at these positions."""
    nodes = np.zeros(len(first_shares), NODE)
    nodes["threshold"] = (first_shares.astype("u8") | bits_of(leaf(0).threshold)).view("f8")
    return nodes


cdef inline bint resize(void* address, intp count, intp size) noexcept nogil:
    """Positions are 32-bit, so a longer array counts as out of memory."""
    cdef void** pointer = <void**>address
    cdef void* resized = realloc(pointer[0], max(count * size, 1)) if count >> 32 == 0 else NULL
    if resized != NULL:
        pointer[0] = resized
    return resized != NULL


cdef bint resize_nodes(TreeBuilder* tree, intp capacity) noexcept nogil:
    tree.node_capacity = capacity
    return (
        resize(&tree.nodes, capacity, sizeof(Node))
        and resize(&tree.weights, capacity, sizeof(double))
        and resize(&tree.impurities, capacity, sizeof(double))
        and resize(&tree.n_samples, capacity, sizeof(u32))
        and resize(&tree.values, capacity, tree.n_values * sizeof(double))
    )


cdef inline bint reserve(void* address, intp* capacity, intp needed, intp size) noexcept nogil:
    if needed <= capacity[0]:
        return True
    capacity[0] = 2 * needed
    return resize(address, capacity[0], size)


cdef Status start_tree(TreeBuilder* tree, intp n_values, intp n_classes) noexcept nogil:
    """Make the root of a zeroed builder."""
    cdef intp column
    tree.n_values = n_values
    tree.n_nodes = 1
    for column in range(n_classes):
        if add_share(tree, 1, column) != OK:
            return OUT_OF_MEMORY
        tree.shares[column].last = True
    return OK if resize_nodes(tree, 127) else OUT_OF_MEMORY


cdef Status add_children(TreeBuilder* tree, intp parent, Node split) noexcept nogil:
    if tree.n_nodes + 2 > tree.node_capacity and not resize_nodes(tree, 2 * tree.node_capacity + 1):
        return OUT_OF_MEMORY
    split.jump = tree.n_nodes - parent
    tree.nodes[parent] = split
    tree.n_nodes += 2
    return OK


cdef Status add_share(TreeBuilder* tree, double value, u32 column) noexcept nogil:
    if not reserve(&tree.shares, &tree.share_capacity, tree.n_shares + 1, sizeof(Share)):
        return OUT_OF_MEMORY
    tree.shares[tree.n_shares] = Share(value, column, False)
    tree.n_shares += 1
    return OK


cdef Status add_levels(TreeBuilder* tree, const u64* codes, intp n, Node* split) noexcept nogil:
    """Make `split` send right the levels whose codes are these sorted entries' keys."""
    cdef intp i, n_words = key_of(codes[n - 1]) // 32 + 1
    cdef bint as_bits = n_words <= max(n, 4)
    cdef intp size = n_words if as_bits else n
    if not reserve(&tree.levels, &tree.level_capacity, tree.n_levels + size, sizeof(u32)):
        return OUT_OF_MEMORY
    cdef u32* levels = tree.levels + tree.n_levels
    memset(levels, 0, size * sizeof(u32))
    for i in range(n):
        if as_bits:
            levels[key_of(codes[i]) // 32] |= 1U << (key_of(codes[i]) % 32)
        else:
            levels[i] = key_of(codes[i])
    split.first_word, split.n_words = tree.n_levels, size
    split.feature |= LEVEL_BITS if as_bits else LEVEL_LIST
    tree.n_levels += size
    return OK


cdef Status attach_subtree(
    TreeBuilder* tree, intp root, const TreeBuilder* subtree, intp n_classes
) noexcept nogil:
    """Put a subtree, grown separately, in the place of the node `root`."""
    cdef intp i, at, n_shares = subtree.n_shares - n_classes
    cdef intp n_nodes = tree.n_nodes + subtree.n_nodes - 1
    cdef intp n_levels = tree.n_levels + subtree.n_levels
    cdef Node node
    if not (
        (n_nodes <= tree.node_capacity or resize_nodes(tree, 2 * n_nodes))
        and reserve(&tree.shares, &tree.share_capacity, tree.n_shares + n_shares, sizeof(Share))
        and reserve(&tree.levels, &tree.level_capacity, n_levels, sizeof(u32))
    ):
        return OUT_OF_MEMORY
    for i in range(subtree.n_nodes):
        node = subtree.nodes[i]
        at = tree.n_nodes + i - 1 if i else root
        if node.feature & (LEVEL_BITS | LEVEL_LIST):
            node.first_word += tree.n_levels
        if node.jump == 0 and n_classes and node.first_share >= n_classes:
            node = leaf(node.first_share - n_classes + tree.n_shares)
        if node.jump and i == 0:
            node.jump = tree.n_nodes - root
        tree.nodes[at] = node
        tree.weights[at] = subtree.weights[i]
        tree.impurities[at] = subtree.impurities[i]
        tree.n_samples[at] = subtree.n_samples[i]
        memcpy(
            tree.values + at * tree.n_values, subtree.values + i * tree.n_values,
            tree.n_values * sizeof(double),
        )
    for i in range(n_shares):
        tree.shares[tree.n_shares + i] = subtree.shares[n_classes + i]
    for i in range(subtree.n_levels):
        tree.levels[tree.n_levels + i] = subtree.levels[i]
    tree.n_nodes = n_nodes
    tree.n_shares += n_shares
    tree.n_levels = n_levels
    return OK


cdef void finish_tree(TreeBuilder* tree) noexcept nogil:
    """Where a split saw no missing value, send them to the heavier child. Shrink the arrays."""
    cdef intp i
    cdef u32 undecided, heavier_right
    cdef u32 forget = 0 if tree.margins else MISSING_UNDECIDED
    cdef const double* children
    for i in range(tree.n_nodes - 1):
        children = tree.weights + i + tree.nodes[i].jump
        undecided = tree.nodes[i].feature & MISSING_UNDECIDED
        heavier_right = (undecided != 0) & (children[1] >= children[0] * (1 - WEIGHT_TOLERANCE))
        tree.nodes[i].feature ^= (undecided & forget) | (heavier_right << MISSING_RIGHT_BIT)
    resize_nodes(tree, tree.n_nodes)
    resize(&tree.shares, tree.n_shares, sizeof(Share))
    resize(&tree.levels, tree.n_levels, sizeof(u32))


cdef dict export_tree(TreeBuilder* tree):
    cdef intp n = tree.n_nodes
    return dict(
        nodes=adopt(<void**>&tree.nodes, n, NODE),
        weighted_n_node_samples=adopt(<void**>&tree.weights, n, FLOAT),
        impurity=adopt(<void**>&tree.impurities, n, FLOAT),
        counts=adopt(<void**>&tree.n_samples, n, COUNT),
        margins=adopt(<void**>&tree.margins, n, MARGIN) if tree.margins else NO_MARGINS,
        values=adopt(<void**>&tree.values, n * tree.n_values, FLOAT).reshape(n, tree.n_values),
        shares=adopt(<void**>&tree.shares, tree.n_shares, SHARE) if tree.n_shares else NO_SHARES,
        levels=adopt(<void**>&tree.levels, tree.n_levels, COUNT) if tree.n_levels else NO_LEVELS,
    )


cdef void free_tree(TreeBuilder* tree) noexcept nogil:
    free(tree.nodes)
    free(tree.weights)
    free(tree.impurities)
    free(tree.n_samples)
    free(tree.margins)
    free(tree.values)
    free(tree.shares)
    free(tree.levels)
    memset(tree, 0, sizeof(TreeBuilder))
