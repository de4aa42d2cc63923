"""Quantiles of the targets of the training rows that share leaves with a row."""

cimport cython
from libc.math cimport INFINITY, NAN

import numpy as np

from ..common.memory cimport Arena
from ..common.sort cimport entry, index_of, sort_entries
from ..common.threads cimport ThreadPool
from ..common.tolerances cimport WEIGHT_TOLERANCE
from ..common.types cimport INTERRUPTED, OK, Status, i64, intp, u32, u64
from .neighbours cimport LARGE_LEAF, ROWS_PER_TASK, LeafRows, fetch_leaves, add_neighbours

ctypedef struct Scratch:
    double* votes  # for each training row
    u64* neighbours
    u64* spare


@cython.final
cdef class Quantiles:
    """Each tree has one vote, which the rows in its leaf divide by their weights.

    The arrays may come from a file, so each position is checked as it is used.
    """

    cdef const i64[::1] starts
    cdef const u32[::1] rows, ranks
    cdef const double[::1] weights, targets
    cdef ThreadPool threads
    cdef Arena arena
    cdef Scratch* scratch
    cdef bint damaged
    # Of the current call.
    cdef const i64[:, ::1] leaves
    cdef const double[::1] levels
    cdef double[:, ::1] results

    def __init__(self, starts, rows, weights, targets, ranks, ThreadPool threads):
        self.starts, self.rows, self.weights = starts, rows, weights
        self.targets, self.ranks, self.threads, self.arena = targets, ranks, threads, Arena()
        self.damaged = not (len(ranks) == len(targets) == len(weights) and len(rows))
        self.scratch = <Scratch*>self.arena.take(threads.size, sizeof(Scratch))
        for thread in range(threads.size):
            self.scratch[thread] = Scratch(
                <double*>self.arena.take(len(weights), sizeof(double)),
                <u64*>self.arena.take(len(weights), sizeof(u64)),
                <u64*>self.arena.take(len(weights), sizeof(u64)),
            )

    def at(self, leaves, levels):
        """[row, level] for ascending levels, given the `leaves[row, tree]`.

        A leaf of -1 has no vote, and a row with no votes gets NaN.
        """
        results = np.empty((len(leaves), len(levels)))
        self.leaves, self.levels, self.results = leaves, levels, results
        self.damaged |= leaves.max() + 1 >= len(self.starts)
        if not self.damaged:
            self.threads.finish(find_for_rows, <void*>self, (len(leaves) - 1) // ROWS_PER_TASK + 1)
        if self.damaged:
            raise ValueError("The model is damaged: its training rows do not match its trees.")
        return results

    cdef Status find_for_rows(self, intp first, int thread) noexcept nogil:
        cdef Scratch scratch = self.scratch[thread]
        cdef intp row, i, n_neighbours
        for row in range(first, min(first + ROWS_PER_TASK, self.leaves.shape[0])):
            n_neighbours = self.count_votes(&self.leaves[row, 0], scratch, thread)
            self.read_quantiles(scratch, n_neighbours, &self.results[row, 0])
            for i in range(n_neighbours):
                scratch.votes[index_of(scratch.neighbours[i])] = 0
            if self.threads.stopped(thread):
                return INTERRUPTED
        return OK

    cdef intp count_votes(self, const i64* leaves, Scratch scratch, int thread) noexcept nogil:
        """Total each row's votes, and return how many rows have any."""
        cdef intp t, i, start, end, n_neighbours = 0
        cdef double weight
        fetch_leaves(LeafRows(&self.starts[0], &self.rows[0]), leaves, self.leaves.shape[1])
        for t in range(self.leaves.shape[1]):
            if leaves[t] < 0:
                continue
            start, end = self.starts[leaves[t]], self.starts[leaves[t] + 1]
            weight = self.weigh(start, end)
            if not 0 < weight < INFINITY:
                self.damaged = True
                break
            n_neighbours = add_neighbours(
                &self.rows[start], end - start, 1 / weight, scratch.votes, scratch.neighbours,
                n_neighbours
            )
            if end - start > LARGE_LEAF and self.threads.stopped(thread):
                break
        for i in range(n_neighbours):
            scratch.votes[scratch.neighbours[i]] *= self.weights[scratch.neighbours[i]]
        return n_neighbours

    cdef inline double weigh(self, intp start, intp end) noexcept nogil:
        """The weight of a leaf's rows, or 0 if one is out of range."""
        cdef double total = 0
        cdef intp i
        if start < 0 or end > self.rows.shape[0]:
            return 0
        for i in range(start, end):
            if self.rows[i] >= self.weights.shape[0]:
                return 0
            total += self.weights[self.rows[i]]
        return total

    cdef void read_quantiles(self, Scratch scratch, intp n, double* results) noexcept nogil:
        """For each level, the least target at which the cumulative vote reaches it."""
        cdef intp i, k, row
        cdef double wanted, total = 0, below = 0
        for i in range(n):
            row = index_of(scratch.neighbours[i])
            scratch.neighbours[i] = entry(self.ranks[row], row)
            total += scratch.votes[row]
        sort_entries(scratch.neighbours, n, scratch.spare)
        i = 0
        for k in range(self.levels.shape[0]):
            # Votes that should just reach a level, as 5 of 100 reach 0.05, may round below it.
            wanted = self.levels[k] * total * (1 - WEIGHT_TOLERANCE)
            while i < n - 1 and (
                below + scratch.votes[index_of(scratch.neighbours[i])] < wanted
                or self.levels[k] == 1
            ):
                below += scratch.votes[index_of(scratch.neighbours[i])]
                i += 1
            results[k] = self.targets[index_of(scratch.neighbours[i])] if n else NAN


cdef Status find_for_rows(void* context, intp task, int thread) noexcept nogil:
    return (<Quantiles>context).find_for_rows(task * ROWS_PER_TASK, thread)
