# The flat arrays of a grown tree. `builder.pyx` has the same layout as NumPy types.

from ..common.types cimport bits_of, from_bits, intp, u32, u64

cdef enum:
    FEATURE_MASK = 0x0FFFFFFF
    MISSING_UNDECIDED = 0x10000000  # no row here was missing; kept only in a tree with margins
    LEVEL_LIST = 0x20000000
    LEVEL_BITS = 0x40000000
    MISSING_RIGHT_BIT = 31

ctypedef struct Node:
    # A leaf, or a split of categories, keeps a position in another array in `threshold`.
    double threshold
    u32 feature  # with the flags above
    u32 jump  # to the left child, which the right one follows. 0 in a leaf.

ctypedef struct Share:
    # A class's share of a leaf. The first ones in a tree are the pure leaves', one for each class.
    double value
    u32 column
    u32 last  # whether this ends the leaf's list

ctypedef struct TreeView:
    const Node* nodes
    intp n_nodes
    const u32* levels
    const double* values  # [node, output], or NULL in a tree of classes
    intp n_values
    const Share* shares
    double weight
    intp column  # of the sums, at which its values are added


cdef inline Node leaf(u32 first_share) noexcept nogil:
    """The threshold is a NaN, which no value exceeds, so a row that reaches a leaf stays there."""
    return Node(from_bits(0x7FF8000000000000ULL | first_share), 0, 0)


cdef inline u32 position_in(const Node* node) noexcept nogil:
    """Where a leaf's shares, or a split's levels, start."""
    return <u32>bits_of(node.threshold)


cdef inline intp count_words(const Node* node) noexcept nogil:
    """Of a split's set of levels."""
    return bits_of(node.threshold) >> 32


cdef inline double level_set(u64 position, u64 size) noexcept nogil:
    return from_bits((size << 32) | position)


cdef inline bint has_level(const Node* node, const u32* levels, double code) noexcept nogil:
    """Whether a level goes right. A set is a bitmap or, where that is smaller, a sorted list."""
    cdef intp size = count_words(node)
    if not code >= 0:
        return False
    cdef u32 level = <u32>code
    levels += position_in(node)
    if node.feature & LEVEL_BITS:
        return (levels[min(level >> 5, size - 1)] >> (level & 31)) & (level >> 5 < size)
    while size > 1:
        levels += size // 2 if levels[size // 2] <= level else 0
        size -= size // 2
    return levels[0] == level


cdef inline bint goes_right(const Node* node, const u32* levels, double value) noexcept nogil:
    if node.feature & (LEVEL_BITS | LEVEL_LIST):
        return has_level(node, levels, value)
    return (value > node.threshold) | ((value != value) & (node.feature >> MISSING_RIGHT_BIT))
