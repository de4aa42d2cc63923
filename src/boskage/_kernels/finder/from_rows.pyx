"""Exact splits, from each node's rows, under any criterion."""

from libc.string cimport memset

import numpy as np

from ..common.block_pool cimport BlockPool
from ..common.memory cimport Arena
from ..common.threads cimport ThreadPool
from ..common.types cimport OK, OUT_OF_MEMORY, Status, intp, u32, u64
from ..criteria.absolute_error cimport describe_absolute
from ..criteria.criterion cimport Describe, Sample
from ..criteria.entropy cimport describe_entropy
from ..criteria.gini cimport describe_gini
from ..criteria.l1_penalty cimport describe_with_l1
from ..criteria.log_rank cimport describe_log_rank
from ..criteria.poisson cimport describe_poisson
from ..criteria.squared_error cimport describe_squared
from ..data.columns cimport Columns
from ..data.feature_sampler cimport fill_pool, move_in_pool
from ..data.row_sampler cimport Sampler
from ..histogram.histograms cimport HistogramBuilder
from ..splitter.partition cimport Rows, read_thresholds
from .exact_node cimport find_branch, init_worker, plan_children, record_leaf
from ..splitter.worker cimport (
    PARALLEL_ROWS, Branch, Problem, RowPartition, Task, TreeParameters, Worker, rows_of,
)
from ..tree.builder cimport TreeBuilder
from ..tree.nodes cimport FEATURE_MASK
from .interactions cimport interactions_of, may_interact, narrow_sets, open_all_sets
from .split_finder cimport SplitFinder, TreeInput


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
    if name == "log_rank":
        return describe_log_rank
    raise ValueError(f"Unknown criterion {name!r}.")


cdef class RowFinder(SplitFinder):
    """For a ranked table. `n_classes` has one count for each output, which is 0 for numbers.

    `interactions` are for trees that are grown in parallel.
    """

    def __init__(
        self, Columns columns, ThreadPool threads, criterion, TreeParameters parameters, n_classes,
        directions, interactions,
    ):
        cdef int thread
        cdef intp side, n_rows = columns.table.n_rows
        cdef Arena arena = Arena()
        self.arena, self.columns, self.threads = arena, columns, threads
        self.class_starts = np.cumsum([0, *n_classes], dtype=np.int64)
        self.directions, self.sets = directions, interactions
        self.interactions = interactions_of(self.sets)
        self.states = BlockPool(self.interactions.n_words * sizeof(u64))
        self.problem = Problem(
            &columns.table, parameters, find_criterion(criterion), NULL, NULL, len(n_classes),
            &self.class_starts[0], sum(n_classes), <void*>threads, NULL,
        )
        self.n_rows, self.max_leaves = n_rows, parameters.max_leaves
        self.n_classes = self.problem.n_classes
        self.n_values = 0 if self.n_classes else len(n_classes)
        if parameters.l1:
            self.problem.describe = describe_with_l1
        self.problem.builder = self.histogram_builder()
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

    cdef HistogramBuilder* histogram_builder(self) noexcept:
        return NULL

    cdef Worker* take_input(self, int thread, const TreeInput* given) noexcept nogil:
        """The worker that starts the tree. Those that help it share its lists of rows."""
        cdef RowPartition* partition = &self.partitions[thread]
        cdef intp i
        self.problem.targets = given.targets
        if self.interactions.n_words:
            self.states.take_back_all()
        partition.features, partition.n_features = given.features, given.n_features
        for i in range(self.threads.size if given.parallel else 1):
            self.workers[thread + i].partition = partition
        return &self.workers[thread]

    cdef Status start_tree(self, int thread, const TreeInput* given, Task* root) noexcept nogil:
        cdef RowPartition* partition = self.take_input(thread, given).partition
        cdef intp i, n = self.list_rows(partition, given)
        cdef double weight = 0
        if given.rebalance:
            self.balance_classes(partition.lists[0], n, self.class_totals[thread])
        for i in range(n):
            weight += partition.lists[0].samples[i].weight
        root.n, partition.weight = n, weight
        if partition.positions != NULL:
            memset(partition.positions, 0xFF, self.n_rows * sizeof(u32))
            for i in range(n):
                partition.positions[partition.lists[0].rows[i]] = i
        return OK

    cdef intp list_rows(self, RowPartition* partition, const TreeInput* given) noexcept nogil:
        cdef Rows rows = partition.lists[0]
        cdef u32* counts = <u32*>partition.lists[1].samples
        cdef const double* weights = given.weights
        cdef const double* targets = given.targets
        cdef intp row, n = 0, n_outputs = self.problem.n_outputs, step = given.weight_step
        cdef bint sampled = given.sampler != NULL
        cdef double weight
        if sampled:
            (<Sampler>given.sampler).draw(given.seed, counts)
        for row in range(self.n_rows):
            weight = weights[row * step] * counts[row] if sampled else weights[row * step]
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

    cdef void start_subtree(self, int thread, Task* root) noexcept nogil:
        cdef Worker* worker = &self.workers[thread]
        cdef const RowPartition* partition = worker.partition
        root.pool_size = fill_pool(&worker.features, partition.features, partition.n_features)

    cdef Status find_split(
        self, int thread, Task* task, TreeBuilder* tree, bint parallel, Branch* branch
    ) noexcept nogil:
        cdef intp i
        parallel = parallel and task.n > PARALLEL_ROWS
        if self.interactions.n_words:
            if task.state == NULL:
                task.state = self.states.take()
                if task.state == NULL:
                    return OUT_OF_MEMORY
                open_all_sets(self.interactions, <u64*>task.state)
            self.drop_forbidden(&self.workers[thread], task)
        for i in range(thread, self.threads.size if parallel else thread + 1):
            self.workers[i].searcher.levels.smoothing = (
                self.problem.parameters.category_smoothing / task.n
            )
        cdef Status status = find_branch(&self.workers[thread], task, tree, parallel, branch)
        branch.found = branch.split.n_left > 0
        return status

    cdef void drop_forbidden(self, Worker* worker, Task* task) noexcept nogil:
        """Like a constant feature, one that may not interact is of no use to any node below."""
        cdef intp i
        for i in range(task.pool_size - 1, -1, -1):
            if not may_interact(self.interactions, <u64*>task.state, worker.features.pool[i]):
                task.pool_size -= 1
                move_in_pool(&worker.features, worker.features.pool[i], task.pool_size)

    cdef Status split(
        self, int thread, const Branch* branch, bint parallel, Task* children, TreeBuilder* tree
    ) noexcept nogil:
        if self.interactions.n_words:
            children[0].state = children[1].state = self.states.take()
            if children.state == NULL:
                return OUT_OF_MEMORY
            narrow_sets(
                self.interactions, <u64*>branch.task.state,
                branch.split.node.feature & FEATURE_MASK, <u64*>children.state,
            )
        parallel = parallel and branch.task.n > PARALLEL_ROWS
        return plan_children(&self.workers[thread], branch, parallel, children)

    cdef Status make_leaf(
        self, int thread, const Task* task, TreeBuilder* tree, bint is_pure
    ) noexcept nogil:
        return record_leaf(&self.workers[thread], task, tree, is_pure)

    cdef const u32* rows_at(self, intp depth, intp start) noexcept nogil:
        return rows_of(self.workers, depth, start).rows

    cdef Status finish_tree(self, TreeBuilder* tree, const u32* leaves) noexcept nogil:
        if not self.problem.parameters.random_thresholds:
            read_thresholds(tree, self.problem.table)
        return OK
