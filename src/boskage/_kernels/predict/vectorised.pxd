from ..common.memory cimport Arena
from ..common.types cimport intp, u8, u32, u64
from ..tree.nodes cimport TreeView
from .batch cimport Batch

cdef enum:
    MIN_ROWS = 128  # fewer do not repay a sweep

ctypedef struct Test:
    # A split. While a tree is swept, each row has the number of the first leaf below its node.
    u32 column  # of codes
    u8 here  # the first leaf below this node
    u8 right  # and below its right child
    # A row goes right if these bits of its code, as a signed number, exceed the bound.
    u8 bits
    signed char bound

ctypedef struct Coding:
    # How one feature becomes `n_columns` of codes, from `column` on.
    intp feature
    intp column
    intp n_columns
    # For numbers: the keys of the distinct thresholds, as a search tree of this depth.
    u64* thresholds
    int depth
    bint missing_right  # whether as many columns follow for splits that send missing values right
    # For categories: the codes, as [column, level]. The last level stands for all others.
    u8* sets
    intp n_levels


cdef class Sweep:
    cdef Arena arena
    cdef Coding* codings
    cdef Test* tests
    cdef u32* leaves  # the node of each leaf, tree after tree
    cdef double* values  # likewise its first value, times the tree's weight
    cdef intp n_codings, n_columns, tile_rows, tile_bytes

    cdef void run(self, const Batch* batch, intp start, intp end, int thread) noexcept nogil


cdef Sweep plan_sweep(const TreeView* trees, intp n_trees)
