from .base cimport intp, u32
from .nodes cimport Node, Share

ctypedef struct TreeView:
    const Node* nodes
    intp n_nodes
    const u32* levels
    const double* values  # [node, output], or NULL in a tree of classes
    intp n_values
    const Share* shares
    double weight
    intp column  # of the sums, at which its values are added


cdef class Predictor:
    cdef TreeView* trees
    cdef readonly intp n_trees, n_nodes
    cdef bint has_levels
    cdef intp sweep_cost  # of all trees; negative if one is too large to sweep
    cdef object owners
