from ..common.types cimport intp
from ..tree.nodes cimport TreeView
from .vectorised cimport Sweep


cdef class Predictor:
    cdef TreeView* trees
    cdef readonly intp n_trees, n_nodes
    cdef bint has_levels
    cdef bint is_planned
    cdef Sweep sweep  # or None
    cdef object owners
