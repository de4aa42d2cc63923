"""Grow one tree with all threads, or a forest with one thread to a tree."""

from libc.math cimport INFINITY
from libc.string cimport memset

import numpy as np

from .absolute cimport describe_absolute
from .base cimport OK, Status, i64, intp, next_random, u32, u64
from .builder cimport Builder, export_tree, free_tree
from .cells cimport Cell
from .columns cimport Columns
from .entropy cimport describe_entropy
from .gini cimport describe_gini
from .groups cimport BinnedTable
from .histogram cimport Histograms
from .homes cimport find_homes
from .memory cimport Arena
from .order cimport grow_tree
from .partition cimport Rows
from .poisson cimport describe_poisson
from .response cimport Describe, Sample
from .sample cimport Sampler
from .split cimport init_worker
from .squared cimport describe_squared
from .summed cimport sum_root
from .threads cimport Team
from .worker cimport Problem, Rules, Sapling, Task, Worker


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
    """Working memory for growing trees on one ranked table, under one set of rules."""

    cdef Problem problem
    cdef Worker* workers
    cdef Sapling* saplings
    cdef double** class_totals
    cdef Arena arena
    cdef Columns columns
    cdef Team team
    cdef Histograms histograms
    cdef const i64[::1] class_starts
    cdef const signed char[::1] directions

    # The trees being grown.
    cdef const double[:] weights
    cdef const u64[::1] seeds
    cdef const u32[:, :] features
    cdef Sampler sampler
    cdef bint sampled, rebalance, with_team
    cdef Builder* trees
    cdef u32* homes

    def __init__(
        self, Columns columns, Team team, criterion, Rules rules, n_classes, directions,
        BinnedTable binned=None,
    ):
        """`n_classes` has one count for each output, which is 0 for numbers.

        A `binned` table repays many trees of squared error on one output, each grown with the team
        and without a sampler.
        """
        cdef int thread
        cdef intp side, n_rows = columns.table.n_rows
        cdef Arena arena = Arena()
        self.arena, self.columns, self.team = arena, columns, team
        self.class_starts = np.cumsum([0, *n_classes], dtype=np.int64)
        self.directions = directions
        self.problem = Problem(
            &columns.table, rules, find_criterion(criterion), NULL, NULL, len(n_classes),
            &self.class_starts[0], sum(n_classes), <void*>team, NULL,
        )
        if binned is not None:
            self.histograms = Histograms(columns, binned, team, rules.l2)
            self.problem.summer = &self.histograms.summer
        if directions is not None:
            self.problem.directions = &self.directions[0]
        self.workers = <Worker*>arena.take(team.size, sizeof(Worker))
        self.saplings = <Sapling*>arena.take(team.size, sizeof(Sapling))
        self.class_totals = <double**>arena.take(team.size, sizeof(double*))
        for thread in range(team.size):
            init_worker(&self.workers[thread], arena, &self.problem, thread)
            self.class_totals[thread] = <double*>arena.take(self.problem.n_classes, sizeof(double))
            for side in range(2):
                self.saplings[thread].lists[side] = Rows(
                    <u32*>arena.take(n_rows, sizeof(u32)),
                    <Sample*>arena.take(n_rows, sizeof(Sample)),
                )
            if columns.table.row_starts != NULL:
                self.saplings[thread].positions = <u32*>arena.take(n_rows, sizeof(u32))

    def grow(
        self, const double[:, ::1] targets, weights, seeds, features, Sampler sampler=None,
        bint rebalance=False, bint with_team=False, u32[::1] homes=None,
    ):
        """The arrays of a tree for each seed and each row of `features`, those that it may use.

        A row's weight is multiplied by how often `sampler` draws it and, with `rebalance`, by what
        gives all classes equal weight in that draw. Rows of no weight are left out.
        `with_team` grows one tree at a time with all threads. `homes` is told the leaf of each row
        that the last such tree holds.
        """
        cdef intp i, n_trees = len(seeds)
        cdef Status status = OK
        cdef Arena arena = Arena()
        self.problem.targets = &targets[0, 0]
        self.weights, self.seeds, self.features = weights, seeds, features
        self.sampler, self.sampled = sampler, sampler is not None
        self.rebalance, self.with_team = rebalance, with_team
        self.homes = NULL if homes is None else &homes[0]
        self.trees = <Builder*>arena.take(n_trees, sizeof(Builder))
        for i in range(self.team.size):
            self.workers[i].sapling = &self.saplings[0 if with_team else i]
        try:
            with nogil:
                if with_team:
                    for i in range(n_trees):
                        status = status or grow_one(<void*>self, i, 0)
                else:
                    status = self.team.run(grow_one, <void*>self, n_trees)
            self.team.check(status)
            return [export_tree(&self.trees[i]) for i in range(n_trees)]
        finally:
            for i in range(n_trees):
                free_tree(&self.trees[i])

    cdef Status grow_one(self, intp index, int thread) noexcept nogil:
        cdef Worker* worker = &self.workers[thread]
        cdef u64 seed = ~self.seeds[index]
        cdef Builder tree = self.trees[index]  # local, so that threads share no cache line
        cdef Task root = Task(
            0, 0, 0, 0, 0, -INFINITY, INFINITY, next_random(&seed), Cell(0, 0, 0, 0), NULL
        )
        cdef Status status = OK
        worker.sapling.features = &self.features[index, 0]
        worker.sapling.n_features = self.features.shape[1]
        if self.problem.summer != NULL:
            status = sum_root(worker, &self.weights[0], &root)
            worker.sapling.weight = root.total.weight
        else:
            root.n = self.plant(worker.sapling, self.seeds[index], thread)
        status = status or grow_tree(worker, root, &tree, self.with_team)
        if self.homes != NULL:
            status = status or find_homes(worker, &tree, self.homes)
        self.trees[index] = tree
        return status

    cdef intp plant(self, Sapling* sapling, u64 seed, int thread) noexcept nogil:
        """Draw and weigh a tree's rows, and count them."""
        cdef intp i, n = self.list_rows(sapling, seed)
        cdef double weight = 0
        if self.rebalance:
            self.balance_classes(sapling.lists[0], n, self.class_totals[thread])
        for i in range(n):
            weight += sapling.lists[0].samples[i].weight
        sapling.weight = weight
        if sapling.positions != NULL:
            memset(sapling.positions, 0xFF, self.columns.table.n_rows * sizeof(u32))
            for i in range(n):
                sapling.positions[sapling.lists[0].rows[i]] = i
        return n

    cdef intp list_rows(self, Sapling* sapling, u64 seed) noexcept nogil:
        cdef Rows rows = sapling.lists[0]
        cdef u32* counts = <u32*>sapling.lists[1].samples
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
