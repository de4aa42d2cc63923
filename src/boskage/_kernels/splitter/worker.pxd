# What the stages of growing a tree hand to each other.

from ..common.threads cimport ThreadPool
from ..common.types cimport INTERRUPTED, OK, Status, i64, intp, u8, u32, u64
from ..criteria.criterion cimport Describe, Item, NodeView, Response, Sample
from ..data.columns cimport Table
from ..data.feature_sampler cimport FeatureSampler
from ..histogram.cells cimport Cell
from ..histogram.histograms cimport Histogram, HistogramBuilder
from .cuts cimport Split, beats
from .partition cimport Outcome, Rows, rows_from
from .searcher cimport Searcher

cdef enum:
    EFFORT_BETWEEN_POLLS = 1 << 18  # in rows visited
    PARALLEL_ROWS = 2048  # smaller nodes do not repay waking the threads
    PIECE_ROWS = 1 << 13

ctypedef struct TreeParameters:
    intp max_depth
    intp max_leaves  # 0 for no limit
    intp max_features
    intp min_split
    intp min_leaf
    double min_weight  # of a leaf
    double min_weight_fraction
    double min_decrease
    double l1
    double l2
    double category_smoothing  # in rows
    bint random_thresholds
    bint shuffle  # whether features are tried in random order

ctypedef struct Problem:
    # What all trees of a fit share.
    const Table* table
    TreeParameters parameters
    Describe describe
    const signed char* directions  # of monotonic constraints, or NULL
    const double* targets  # [row, output]: numbers, or class codes
    intp n_outputs
    const i64* class_starts  # where each output's classes start among all; zeros in regression
    intp n_classes
    void* threads
    HistogramBuilder* builder  # in boosting, unless the table is sparse; otherwise NULL

ctypedef struct RowPartition:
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
    # A histogram node has its rows' total in place of their samples and, if it may be split, their
    # histogram. Other nodes have a total of zero.
    Cell total
    Histogram* histogram
    void* state  # for a finder that keeps more about a node

ctypedef struct Branch:
    # A node's split. The exact finders have moved its rows already.
    Task task
    bint found  # or else the node is to be a leaf
    Outcome split
    double decrease
    Cell left  # the total of a histogram node's left child
    bint is_pure  # in its first output

ctypedef struct Piece:
    # What one task found in its part of a histogram node's rows.
    intp n_left
    intp start
    Cell left
    u64 below
    u64 above

ctypedef struct BinScratch:
    # Scratch for histogram nodes.
    u64* edges  # by candidate: entries in the order of the best gain between two bins
    u64* peaks  # likewise, of the highest bound
    u64* spare
    u8* marks  # by code
    u32* rows
    Item* items
    intp n_found  # of the items, by this worker
    Piece* pieces

ctypedef struct Worker:
    const Problem* problem
    RowPartition* partition
    int thread
    intp effort  # since it last asked whether to stop
    FeatureSampler features
    u8* varies
    Response* responses  # one for each output
    Sample* samples
    NodeView view
    Searcher searcher
    BinScratch scratch


cdef inline Rows rows_of(const Worker* worker, intp depth, intp start) noexcept nogil:
    return rows_from(worker.partition.lists[depth & 1], start)


cdef inline Status spend(Worker* worker, intp effort) noexcept nogil:
    """Note work done, and now and then ask whether to stop."""
    worker.effort += effort
    if worker.effort > EFFORT_BETWEEN_POLLS:
        worker.effort = 0
        if (<ThreadPool>worker.problem.threads).stopped(worker.thread):
            return INTERRUPTED
    return OK


cdef inline const Split* best_of(const Worker* workers, intp n) noexcept nogil:
    cdef const Split* best = &workers.searcher.best
    cdef intp i
    for i in range(1, n):
        if beats(workers[i].searcher.best.net_gain, workers[i].searcher.best.priority, best):
            best = &workers[i].searcher.best
    return best


cdef inline bint may_split(const TreeParameters* parameters, const Task* task) noexcept nogil:
    return (
        task.depth < parameters.max_depth and task.pool_size > 0
        and task.n >= max(parameters.min_split, 2 * parameters.min_leaf)
    )


cdef inline intp count_pieces(intp n_rows) noexcept nogil:
    return (n_rows - 1) // PIECE_ROWS + 1


cdef inline intp count_thread_parts(const Worker* worker, bint parallel) noexcept nogil:
    """How many threads repay a pass over the rows of the worker's node."""
    if not parallel or worker.view.n < 2 * PIECE_ROWS:
        return 1
    return (<ThreadPool>worker.problem.threads).size
