# Vectorised traversal. A small tree is faster to sweep than to descend: every split is applied to
# all rows of a tile, without branches.

from libc.string cimport memcpy

from ..common.types cimport Number, bits_of, intp, own_u32s, u32
from ..tree.nodes cimport FEATURE_MASK, LEVEL_BITS, LEVEL_LIST, MISSING_RIGHT_BIT, Node, has_level

cdef enum:
    TILE = 1024  # rows
    TILE_PITCH = TILE + 16  # so that columns fall in different sets of the cache
    MOST_NODES = 1023
    MOST_WORDS = 8  # of a bitmap of levels, each of which takes a pass over the rows


cdef inline bint is_short_bitmap(const Node* node) noexcept nogil:
    return node.feature & LEVEL_BITS and <intp>node.n_words <= MOST_WORDS


cdef inline intp sweep_cost(const Node* nodes, intp n_nodes) noexcept nogil:
    """In splits of numbers; a descent costs about as much as 300. Negative for a large tree."""
    cdef intp i, cost = n_nodes // 2
    if n_nodes > MOST_NODES:
        return -1
    for i in range(n_nodes):
        if nodes[i].feature & (LEVEL_BITS | LEVEL_LIST):
            cost += nodes[i].n_words if is_short_bitmap(&nodes[i]) else 16
    return cost


cdef inline bint transpose(const Number* rows, intp n, intp n_columns, Number* tile) noexcept nogil:
    """Fill a tile, and say whether a value is missing."""
    cdef intp i, j, start
    cdef u32 n_missing = 0
    for i in range(n * n_columns):
        n_missing += rows[i] != rows[i]
    for start in range(0, n, 16):
        for j in range(n_columns):
            for i in range(start, min(start + 16, n)):
                tile[j * TILE_PITCH + i] = rows[i * n_columns + j]
    return n_missing > 0


cdef inline void sweep_tree(
    const Node* nodes, intp n_nodes, const u32* levels, const Number* tile, intp n,
    bint any_missing, own_u32s at,
) noexcept nogil:
    """Fill `at` with the leaf of each row. Parents come before their children."""
    cdef u32 splits[MOST_NODES]
    cdef const Number* values
    cdef Number threshold
    cdef Node node
    cdef u32 here, left, child
    cdef intp i, k, n_splits = 0, whole = (n + 63) & ~63
    for k in range(n_nodes):
        splits[n_splits] = k
        n_splits += nodes[k].jump != 0
    for i in range(whole):
        at[i] = 0
    for k in range(n_splits):
        here = splits[k]
        node = nodes[here]
        left, values = here + node.jump, tile + (node.feature & FEATURE_MASK) * TILE_PITCH
        if is_short_bitmap(&node):
            sweep_bitmap(&node, levels, values, whole, here, at)
            continue
        if node.feature & (LEVEL_BITS | LEVEL_LIST):
            for i in range(n):
                if at[i] == here:
                    at[i] = left + has_level(&node, levels, values[i])
            continue
        threshold = node.threshold if Number is double else rounded_down(node.threshold)
        if any_missing & (node.feature >> MISSING_RIGHT_BIT):
            for i in range(whole):
                child = left if values[i] <= threshold else left + 1
                at[i] = child if at[i] == here else at[i]
        else:
            for i in range(whole):
                child = left + 1 if values[i] > threshold else left
                at[i] = child if at[i] == here else at[i]


cdef inline void sweep_bitmap(
    const Node* node, const u32* levels, const Number* codes, intp n, u32 here, own_u32s at
) noexcept nogil:
    """Send right the rows whose levels are in each word, and after the last word the rest left."""
    cdef u32 word, level, stay, left = here + node.jump
    cdef Number code
    cdef intp i, k
    for k in range(<intp>node.n_words):
        word, stay = levels[node.first_word + k], left if k == <intp>node.n_words - 1 else here
        for i in range(n):
            code = codes[i] if codes[i] >= 0 else -1
            level = <int>(code if code < 32 * MOST_WORDS else -1) - 32 * <u32>k
            level = left + 1 if (word >> (level & 31)) & (level < 32) else stay
            at[i] = level if at[i] == here else at[i]


cdef inline float rounded_down(double value) noexcept nogil:
    """A float exceeds this exactly when it exceeds `value`."""
    cdef float nearest = <float>value
    cdef u32 bits
    memcpy(&bits, &nearest, 4)
    bits -= (1 - 2 * (bits >> 31)) & -<u32>(bits_of(min(value, nearest)) != bits_of(nearest))
    memcpy(&nearest, &bits, 4)
    return nearest
