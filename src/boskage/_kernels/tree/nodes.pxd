# The flat arrays of a grown tree. `builder.pyx` has the same layout as NumPy types.

from ..common.types cimport intp, u32

cdef enum:
    FEATURE_MASK = 0x0FFFFFFF
    MISSING_UNDECIDED = 0x10000000  # no row here was missing; kept only in a tree with margins
    LEVEL_LIST = 0x20000000
    LEVEL_BITS = 0x40000000
    MISSING_RIGHT_BIT = 31

# Declared in C because Cython has no anonymous unions. Like packed ranks, it is little-endian.
cdef extern from *:
    """
    #include <stdint.h>
    typedef struct {
        union {
            double threshold;
            struct { uint32_t first_share, nan_bits; };
            struct { uint32_t first_word, n_words; };
            struct { uint32_t row_below, row_above; };
        };
        uint32_t feature, jump;
    } Node;
    """
    ctypedef struct Node:
        # The first eight bytes hold one of four things. In a split of numbers:
        double threshold
        # In a leaf, where its class shares start, and bits that make `threshold` a NaN:
        u32 first_share, nan_bits
        # In a split of categories, its set of levels within `TreeView.levels`:
        u32 first_word, n_words
        # In a split of numbers while its tree grows, the rows whose values the threshold will part:
        u32 row_below, row_above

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
    cdef Node node
    node.first_share, node.nan_bits = first_share, 0x7FF80000
    node.feature = node.jump = 0
    return node


cdef inline bint has_level(const Node* node, const u32* levels, double code) noexcept nogil:
    """Whether a level goes right. A set is a bitmap or, where that is smaller, a sorted list."""
    cdef intp size = node.n_words
    if not code >= 0:
        return False
    cdef u32 level = <u32>code
    levels += node.first_word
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
