from ..common.threads cimport ThreadPool
from ..common.types cimport Status, intp, u32, u64
from ..splitter.worker cimport Branch, Task
from ..tree.builder cimport TreeBuilder

ctypedef struct TreeInput:
    # What differs from one tree to the next.
    const double* targets  # [row, output]
    const double* weights
    intp weight_step  # 0 if all rows share one weight
    const u32* features  # that the tree may use
    intp n_features
    u64 seed
    void* sampler  # which draws its rows, or NULL
    bint rebalance
    bint parallel


cdef class SplitFinder:
    cdef ThreadPool threads
    cdef intp n_rows, max_leaves
    cdef intp n_values, n_classes  # in a leaf; one of them is 0

    cdef Status start_tree(self, int thread, const TreeInput* given, Task* root) noexcept nogil
    cdef void start_subtree(self, int thread, Task* root) noexcept nogil
    cdef Status find_split(
        self, int thread, Task* task, TreeBuilder* tree, bint parallel, Branch* branch
    ) noexcept nogil
    cdef void wait(self, Branch* branch, intp n_waiting) noexcept nogil
    cdef Status split(
        self, int thread, const Branch* branch, bint parallel, Task* children, TreeBuilder* tree
    ) noexcept nogil
    cdef Status make_leaf(
        self, int thread, const Task* task, TreeBuilder* tree, bint is_pure
    ) noexcept nogil
    cdef const u32* rows_at(self, intp depth, intp start) noexcept nogil
    cdef Status finish_tree(self, TreeBuilder* tree, const u32* leaves) noexcept nogil
