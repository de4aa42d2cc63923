"""Grow one tree with all threads, or many with one thread to a tree."""

from libc.math cimport INFINITY
from libc.stdlib cimport calloc, free, malloc
from libc.string cimport memcpy, memset

from ..common.memory cimport adopt
from ..common.types cimport OK, OUT_OF_MEMORY, Status, intp, next_random, u32, u64
from ..data.row_sampler cimport Sampler
from ..finder.split_finder cimport SplitFinder, TreeInput
from ..splitter.worker cimport Task
from ..tree.builder cimport TreeBuilder, export_tree, finish_tree, free_tree
from ..tree.nodes cimport Node
from .leaf_of_row cimport find_leaves
from .node_order cimport grow_nodes

cdef enum:
    SMALL_TREE = 512  # nodes

ctypedef struct Growth:
    void* finder
    TreeInput common
    const u64* seeds
    intp feature_step  # from one tree's features to the next
    TreeBuilder* trees
    u32* leaves
    bint margins


def grow_trees(
    SplitFinder finder, const double[:, ::1] targets, const double[:] weights, const u64[::1] seeds,
    const u32[:, :] features, Sampler sampler=None, bint rebalance=False, bint parallel=False,
    u32[::1] leaves=None, bint margins=False,
):
    """The arrays of a tree for each seed and each row of `features`, those that it may use.

    A row's weight is multiplied by how often `sampler` draws it and, with `rebalance`, by what
    gives all classes equal weight in that draw. Rows of no weight are left out.
    `parallel` grows one tree at a time with all threads. `leaves` is told the leaf of each row
    that the last such tree holds. `margins` hold only for a tree that is given all rows.
    """
    cdef intp i, n_trees = seeds.shape[0]
    cdef Status status = OK
    cdef TreeInput common = TreeInput(
        &targets[0, 0], &weights[0], weights.strides[0] // sizeof(double), &features[0, 0],
        features.shape[1], 0, NULL, rebalance, parallel,
    )
    if sampler is not None:
        common.sampler = <void*>sampler
    cdef Growth growth = Growth(
        <void*>finder, common, &seeds[0], features.strides[0] // sizeof(u32),
        <TreeBuilder*>calloc(n_trees + 1, sizeof(TreeBuilder)), NULL, margins,
    )
    if leaves is not None:
        growth.leaves = &leaves[0]
    if growth.trees == NULL:
        raise MemoryError
    try:
        with nogil:
            if parallel:
                for i in range(n_trees):
                    status = status or grow_tree(&growth, i, 0)
            else:
                status = finder.threads.run(grow_tree, &growth, n_trees)
        finder.threads.check(status)
        return export_trees(growth.trees, n_trees)
    finally:
        for i in range(n_trees):
            free_tree(&growth.trees[i])
        free(growth.trees)


cdef Status grow_tree(void* context, intp index, int thread) noexcept nogil:
    cdef const Growth* growth = <Growth*>context
    cdef TreeInput given = growth.common
    cdef TreeBuilder tree = growth.trees[index]  # local, so that threads share no cache line
    given.seed = growth.seeds[index]
    given.features += index * growth.feature_step
    cdef Status status = grow(
        <SplitFinder>growth.finder, thread, &given, &tree, growth.leaves, growth.margins
    )
    growth.trees[index] = tree
    return status


cdef Status grow(
    SplitFinder finder, int thread, const TreeInput* given, TreeBuilder* tree, u32* leaves,
    bint margins,
) noexcept nogil:
    cdef u64 seed = ~given.seed
    cdef Task root
    memset(&root, 0, sizeof(Task))
    root.lower, root.upper, root.seed = -INFINITY, INFINITY, next_random(&seed)
    cdef Status status = finder.start_tree(thread, given, &root)
    status = status or grow_nodes(finder, thread, root, tree, given.parallel)
    if status == OK and margins:
        tree.margins = <float*>calloc(tree.n_nodes, sizeof(float))
        status = OK if tree.margins else OUT_OF_MEMORY
    if leaves != NULL:
        status = status or find_leaves(finder, tree, leaves)
    status = status or finder.finish_tree(tree, leaves)
    if status == OK:
        finish_tree(tree)
    return status


cdef list export_trees(TreeBuilder* trees, intp n_trees):
    """Small trees share their arrays, since making these would take longer than growing them."""
    cdef intp i, start = 0, end, n_nodes = 0
    cdef bint is_plain = n_trees > 1
    for i in range(n_trees):
        n_nodes += trees[i].n_nodes
        is_plain &= trees[i].margins == NULL and trees[i].n_shares == 0
    if not is_plain or n_nodes > SMALL_TREE * n_trees:
        return [export_tree(&trees[i]) for i in range(n_trees)]
    cdef TreeBuilder joined
    memset(&joined, 0, sizeof(TreeBuilder))
    try:
        join_trees(trees, n_trees, n_nodes, &joined)
        shared = export_tree(&joined)
    finally:
        free_tree(&joined)
    exported, dtype = [], shared["levels"].dtype
    for i in range(n_trees):
        end = start + trees[i].n_nodes
        arrays, part = shared.copy(), slice(start, end)
        for name in ("nodes", "weighted_n_node_samples", "impurity", "counts", "values"):
            arrays[name] = shared[name][part]
        if trees[i].n_levels:
            arrays["levels"] = adopt(<void**>&trees[i].levels, trees[i].n_levels, dtype)
        exported.append(arrays)
        start = end
    return exported


cdef int join_trees(
    const TreeBuilder* trees, intp n_trees, intp n_nodes, TreeBuilder* joined
) except -1:
    """Copy the arrays of their nodes end to end."""
    cdef intp i, n, at = 0, width = trees.n_values
    joined.n_nodes, joined.n_values = n_nodes, width
    joined.nodes = <Node*>malloc(n_nodes * sizeof(Node))
    joined.weights = <double*>malloc(n_nodes * sizeof(double))
    joined.impurities = <double*>malloc(n_nodes * sizeof(double))
    joined.n_samples = <u32*>malloc(n_nodes * sizeof(u32))
    joined.values = <double*>malloc(n_nodes * width * sizeof(double))
    if not (
        joined.nodes and joined.weights and joined.impurities and joined.n_samples and joined.values
    ):
        raise MemoryError
    for i in range(n_trees):
        n = trees[i].n_nodes
        memcpy(joined.nodes + at, trees[i].nodes, n * sizeof(Node))
        memcpy(joined.weights + at, trees[i].weights, n * sizeof(double))
        memcpy(joined.impurities + at, trees[i].impurities, n * sizeof(double))
        memcpy(joined.n_samples + at, trees[i].n_samples, n * sizeof(u32))
        memcpy(joined.values + at * width, trees[i].values, n * width * sizeof(double))
        at += n
    return 0
