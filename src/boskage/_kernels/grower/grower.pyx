"""Grow one tree with all threads, or a forest with one thread to a tree."""

from libc.math cimport INFINITY
from libc.string cimport memset

import numpy as np

from ..common.memory cimport Arena
from ..common.threads cimport ThreadPool
from ..common.types cimport OK, Status, i64, intp, next_random, u32, u64
from ..criteria.absolute_error cimport describe_absolute
from ..criteria.criterion cimport Describe, Sample
from ..criteria.entropy cimport describe_entropy
from ..criteria.gini cimport describe_gini
from ..criteria.poisson cimport describe_poisson
from ..criteria.squared_error cimport describe_squared
from ..data.columns cimport Columns
from ..data.row_sampler cimport Sampler
from ..histogram.cells cimport Cell
from ..histogram.feature_groups cimport BinnedTable
from ..histogram.histogram_finder cimport sum_root
from ..histogram.histograms cimport Histograms
from ..splitter.partition cimport Rows
from ..splitter.row_finder cimport init_worker
from ..splitter.worker cimport Problem, RowPartition, Task, TreeParameters, Worker
from ..tree.builder cimport TreeBuilder, export_tree, free_tree
from .leaf_of_row cimport find_leaves
from .node_order cimport grow_tree


cdef Describe find_criterion(name) except NULL:
    if name in ("squared_error", "friedman_mse"):
        return describe_squared
    if name == "gini":
        return describe_gini
    if name in ("entropy", "log_loss"):
        return describe_entropy
    if name == "poisson":
        return describe_poisson
    if name == "absolute_error":
        return describe_absolute
    raise ValueError(f"Unknown criterion {name!r}.")


cdef class Grower:
    """Working memory for growing trees on one ranked table, under one set of parameters."""

    cdef Problem problem
    cdef Worker* workers
    cdef RowPartition* partitions
    cdef double** class_totals
    cdef Arena arena
    cdef Columns columns
    cdef ThreadPool threads
    cdef Histograms histograms
    cdef const i64[::1] class_starts
    cdef const signed char[::1] directions

    # The trees being grown.
    cdef const double[:] weights
    cdef const u64[::1] seeds
    cdef const u32[:, :] features
    cdef Sampler sampler
    cdef bint sampled, rebalance, parallel
    cdef TreeBuilder* trees
    cdef u32* leaves

    def __init__(
        self, Columns columns, ThreadPool threads, criterion, TreeParameters parameters, n_classes, directions,
        BinnedTable binned=None,
    ):
        """`n_classes` has one count for each output, which is 0 for numbers.

        A `binned` table repays many trees of squared error on one output, each grown with the threads
        and without a sampler.
        """
        cdef int thread
        cdef intp side, n_rows = columns.table.n_rows
        cdef Arena arena = Arena()
        self.arena, self.columns, self.threads = arena, columns, threads
        self.class_starts = np.cumsum([0, *n_classes], dtype=np.int64)
        self.directions = directions
        self.problem = Problem(
            &columns.table, parameters, find_criterion(criterion), NULL, NULL, len(n_classes),
            &self.class_starts[0], sum(n_classes), <void*>threads, NULL,
        )
        if binned is not None:
            self.histograms = Histograms(columns, binned, threads, parameters.l2)
            self.problem.builder = &self.histograms.builder
        if directions is not None:
            self.problem.directions = &self.directions[0]
        self.workers = <Worker*>arena.take(threads.size, sizeof(Worker))
        self.partitions = <RowPartition*>arena.take(threads.size, sizeof(RowPartition))
        self.class_totals = <double**>arena.take(threads.size, sizeof(double*))
        for thread in range(threads.size):
            init_worker(&self.workers[thread], arena, &self.problem, thread)
            self.class_totals[thread] = <double*>arena.take(self.problem.n_classes, sizeof(double))
            for side in range(2):
                self.partitions[thread].lists[side] = Rows(
                    <u32*>arena.take(n_rows, sizeof(u32)),
                    <Sample*>arena.take(n_rows, sizeof(Sample)),
                )
            if columns.table.row_starts != NULL:
                self.partitions[thread].positions = <u32*>arena.take(n_rows, sizeof(u32))

    def grow(
        self, const double[:, ::1] targets, weights, seeds, features, Sampler sampler=None,
        bint rebalance=False, bint parallel=False, u32[::1] leaves=None,
    ):
        """The arrays of a tree for each seed and each row of `features`, those that it may use.

        A row's weight is multiplied by how often `sampler` draws it and, with `rebalance`, by what
        gives all classes equal weight in that draw. Rows of no weight are left out.
        `parallel` grows one tree at a time with all threads. `leaves` is told the leaf of each row
        that the last such tree holds.
        """
        cdef intp i, n_trees = len(seeds)
        cdef Status status = OK
        cdef Arena arena = Arena()
        self.problem.targets = &targets[0, 0]
        self.weights, self.seeds, self.features = weights, seeds, features
        self.sampler, self.sampled = sampler, sampler is not None
        self.rebalance, self.parallel = rebalance, parallel
        self.leaves = NULL if leaves is None else &leaves[0]
        self.trees = <TreeBuilder*>arena.take(n_trees, sizeof(TreeBuilder))
        for i in range(self.threads.size):
            self.workers[i].partition = &self.partitions[0 if parallel else i]
        try:
            with nogil:
                if parallel:
                    for i in range(n_trees):
                        status = status or grow_one(<void*>self, i, 0)
                else:
                    status = self.threads.run(grow_one, <void*>self, n_trees)
            self.threads.check(status)
            return [export_tree(&self.trees[i]) for i in range(n_trees)]
        finally:
            for i in range(n_trees):
                free_tree(&self.trees[i])

    cdef Status grow_one(self, intp index, int thread) noexcept nogil:
        cdef Worker* worker = &self.workers[thread]
        cdef u64 seed = ~self.seeds[index]
        cdef TreeBuilder tree = self.trees[index]  # local, so that threads share no cache line
        cdef Task root = Task(
            0, 0, 0, 0, 0, -INFINITY, INFINITY, next_random(&seed), Cell(0, 0, 0, 0), NULL
        )
        cdef Status status = OK
        worker.partition.features = &self.features[index, 0]
        worker.partition.n_features = self.features.shape[1]
        if self.problem.builder != NULL:
            status = sum_root(worker, &self.weights[0], &root)
            worker.partition.weight = root.total.weight
        else:
            root.n = self.plant(worker.partition, self.seeds[index], thread)
        status = status or grow_tree(worker, root, &tree, self.parallel)
        if self.leaves != NULL:
            status = status or find_leaves(worker, &tree, self.leaves)
        self.trees[index] = tree
        return status

    cdef intp plant(self, RowPartition* partition, u64 seed, int thread) noexcept nogil:
        """Draw and weigh a tree's rows, and count them."""
        cdef intp i, n = self.list_rows(partition, seed)
        cdef double weight = 0
        if self.rebalance:
            self.balance_classes(partition.lists[0], n, self.class_totals[thread])
        for i in range(n):
            weight += partition.lists[0].samples[i].weight
        partition.weight = weight
        if partition.positions != NULL:
            memset(partition.positions, 0xFF, self.columns.table.n_rows * sizeof(u32))
            for i in range(n):
                partition.positions[partition.lists[0].rows[i]] = i
        return n

    cdef intp list_rows(self, RowPartition* partition, u64 seed) noexcept nogil:
        cdef Rows rows = partition.lists[0]
        cdef u32* counts = <u32*>partition.lists[1].samples
        cdef const double* weights = &self.weights[0]
        cdef intp step = self.weights.strides[0] // sizeof(double)
        cdef const double* targets = self.problem.targets
        cdef intp row, n = 0, n_outputs = self.problem.n_outputs
        cdef double weight
        if self.sampled:
            self.sampler.draw(seed, counts)
        for row in range(self.columns.table.n_rows):
            weight = weights[row * step] * counts[row] if self.sampled else weights[row * step]
            rows.rows[n] = row
            rows.samples[n] = Sample(weight, targets[row * n_outputs])
            n += weight > 0
        return n

    cdef void balance_classes(self, Rows rows, intp n, double* totals) noexcept nogil:
        cdef intp i, k, n_outputs = self.problem.n_outputs, n_present
        cdef const double* labels
        cdef double weight
        for k in range(n_outputs):
            labels = self.problem.targets + k
            memset(totals, 0, self.problem.n_classes * sizeof(double))
            weight = n_present = 0
            for i in range(n):
                n_present += totals[<intp>labels[rows.rows[i] * n_outputs]] == 0
                totals[<intp>labels[rows.rows[i] * n_outputs]] += rows.samples[i].weight
                weight += rows.samples[i].weight
            for i in range(n):
                rows.samples[i].weight /= totals[<intp>labels[rows.rows[i] * n_outputs]]
                rows.samples[i].weight *= weight / n_present


cdef Status grow_one(void* grower, intp index, int thread) noexcept nogil:
    return (<Grower>grower).grow_one(index, thread)
