"""The curves of survival trees' leaves, and the concordance of risks with times."""

cimport cython

import numpy as np

from ..common.threads cimport ThreadPool
from ..common.types cimport INTERRUPTED, OK, Status, i64, intp, u8, u32

cdef enum:
    ROWS_PER_TASK = 16


def list_hazards(
    const i64[:] leaves, const double[::1] weights, const u32[::1] times, const u8[::1] events,
    intp n_nodes,
):
    """For each leaf and each time at which it has events: the leaf, the time and the hazard.

    The rows come latest first, and within a time the censored ones first. So do the results.
    """
    cdef intp i, leaf, count = 0, n = leaves.shape[0], most = np.count_nonzero(events)
    found = np.empty(most, np.int64), np.empty(most, np.uint32), np.empty(most)
    cdef i64[::1] step_leaves = found[0]
    cdef u32[::1] step_times = found[1]
    cdef double[::1] hazards = found[2]
    cdef double[::1] at_risk = np.zeros(n_nodes), tied = np.zeros(n_nodes)
    cdef i64[::1] last_step = np.full(n_nodes, -1, np.int64)
    with nogil:
        for i in range(n):
            leaf = leaves[i]
            at_risk[leaf] += weights[i]
            if events[i] and weights[i] > 0:
                if last_step[leaf] < 0 or step_times[last_step[leaf]] != times[i]:
                    step_leaves[count], step_times[count] = leaf, times[i]
                    last_step[leaf], tied[leaf] = count, 0
                    count += 1
                tied[leaf] += weights[i]
                hazards[last_step[leaf]] = tied[leaf] / at_risk[leaf]
    return tuple([array[:count] for array in found])


@cython.final
cdef class Curves:
    """Node i has the `hazards[starts[i]:starts[i + 1]]`, at those `times`, which ascend.

    A step at time t first counts in the column `columns[t]` of the results, if there is one.
    With `survival` the curves are Kaplan-Meier's, and otherwise Nelson-Aalen's.
    """

    cdef const i64[::1] starts, columns
    cdef const u32[::1] times
    cdef const double[::1] hazards
    cdef bint survival
    cdef ThreadPool threads
    # Of the current call.
    cdef const i64[:, ::1] leaves
    cdef double[:, ::1] results

    def __init__(self, starts, times, hazards, columns, survival, threads):
        self.starts, self.times, self.hazards = starts, times, hazards
        self.columns, self.survival, self.threads = columns, survival, threads

    def average(self, leaves, results):
        """Fill `results[row, column]`, which start as zeros, given the `leaves[row, tree]`."""
        self.leaves, self.results = leaves, results
        self.threads.finish(average_rows, <void*>self, (len(leaves) - 1) // ROWS_PER_TASK + 1)

    cdef void average_row(self, intp row) noexcept nogil:
        cdef double* curve = &self.results[row, 0]
        cdef intp tree, i, column, n_trees = self.leaves.shape[1], width = self.results.shape[1]
        cdef double step, surviving, total = 0
        cdef i64 leaf
        for tree in range(n_trees):
            leaf, surviving = self.leaves[row, tree], 1
            for i in range(self.starts[leaf], self.starts[leaf + 1]):
                column = self.columns[self.times[i]]
                if column >= width:
                    break
                step = surviving * self.hazards[i]
                curve[column] += step
                if self.survival:
                    surviving -= step
        for column in range(width):
            total += curve[column]
            curve[column] = max(1 - total / n_trees, 0.0) if self.survival else total / n_trees


cdef Status average_rows(void* context, intp task, int thread) noexcept nogil:
    cdef intp row, first = task * ROWS_PER_TASK
    for row in range(first, min(first + ROWS_PER_TASK, (<Curves>context).leaves.shape[0])):
        (<Curves>context).average_row(row)
    return INTERRUPTED if (<Curves>context).threads.stopped(thread) else OK


def count_concordant(
    const i64[::1] ranks, const double[::1] weights, const double[::1] times, const u8[::1] events
):
    """The weight of the pairs whose risks are in the right order, and of all comparable pairs.

    `ranks` number the distinct risks from 0. The rows are ordered as for `list_hazards`.
    """
    cdef intp i, at, n_added = 0, n = ranks.shape[0], size = np.max(ranks) + 1
    cdef double[::1] tree = np.zeros(size + 1)  # Fenwick's, of the weight of the later rows
    cdef double[::1] by_rank = np.zeros(size)
    cdef double lower, later = 0, concordant = 0, comparable = 0
    with nogil:
        for i in range(n):
            if not events[i]:
                continue
            while n_added < i and (times[n_added] > times[i] or not events[n_added]):
                later += weights[n_added]
                by_rank[ranks[n_added]] += weights[n_added]
                at = ranks[n_added] + 1
                while at <= size:
                    tree[at] += weights[n_added]
                    at += at & -at
                n_added += 1
            lower, at = by_rank[ranks[i]] / 2, ranks[i]
            while at:
                lower += tree[at]
                at &= at - 1
            concordant += weights[i] * lower
            comparable += weights[i] * later
    return concordant, comparable
