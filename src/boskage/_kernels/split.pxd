from .base cimport Status, i64, intp, u8, u32, u64
from .builder cimport Builder
from .columns cimport Table
from .memory cimport Arena
from .partition cimport Outcome, Rows
from .response cimport Describe, Response, Sample, View
from .search cimport Searcher

ctypedef struct Rules:
    intp max_depth
    intp max_leaves  # 0 for no limit
    intp max_features
    intp min_split
    intp min_leaf
    double min_weight  # of a leaf
    double min_weight_fraction
    double min_decrease
    double l2
    bint random_thresholds
    bint shuffle  # whether features are tried in random order

ctypedef struct Problem:
    # What all trees of a fit share.
    const Table* table
    Rules rules
    Describe describe
    const signed char* directions  # of monotonic constraints, or NULL
    const double* targets  # [row, output]: numbers, or class codes
    intp n_outputs
    const i64* class_starts  # where each output's classes start among all; zeros in regression
    intp n_classes
    void* team

ctypedef struct Sapling:
    # The rows of the tree being grown. A split copies a node's rows from one list to the other.
    Rows lists[2]
    u32* positions  # sparse tables only
    const u32* features  # that this tree may use
    intp n_features
    double weight

ctypedef struct Task:
    # A node that is yet to be split, or made a leaf.
    intp node
    intp start
    intp n
    intp depth
    intp pool_size  # its features are the pool's first so many; the others are known constants
    double lower
    double upper
    u64 seed

ctypedef struct Branch:
    # A node's split. Its rows have been moved already.
    Task task
    Outcome split  # n_left is 0 if the node is to be a leaf
    double decrease
    bint is_pure  # in its first output

ctypedef struct Worker:
    const Problem* problem
    Sapling* sapling
    int thread
    intp effort  # since it last asked whether to stop
    u32* pool
    u8* varies
    Response* responses  # one for each output
    Sample* samples
    View view
    Searcher searcher


cdef int init_worker(Worker* worker, Arena arena, const Problem* problem, int thread) except -1
cdef Status find_branch(
    Worker* worker, Task* task, Builder* tree, bint with_team, Branch* branch
) noexcept nogil
cdef void plan_children(Worker* worker, const Branch* branch, Task* children) noexcept nogil
cdef Status make_leaf(Worker* worker, const Task* task, Builder* tree, bint is_pure) noexcept nogil
