from ..common.types cimport intp
from ..tree.nodes cimport TreeView


cdef class Predictor:
    cdef TreeView* trees
    cdef readonly intp n_trees, n_nodes
    cdef bint has_levels
    cdef intp sweep_cost  # of all trees; negative if one is too large to sweep
    cdef object owners
