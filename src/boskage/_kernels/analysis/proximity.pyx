"""List the rows in each leaf, and count how often two rows share one."""

cimport cython
from libc.string cimport memset

import numpy as np

from ..common.memory cimport Arena, address_of
from ..common.sort cimport entry, index_of, key_of, sort_entries
from ..common.threads cimport ThreadPool
from ..common.types cimport INTERRUPTED, OK, Status, i64, intp, u32, u64
from .neighbours cimport LARGE_LEAF, ROWS_PER_TASK, LeafRows, fetch_leaves, add_neighbours

ctypedef struct LeafSort:
    const i64* leaves  # [row, tree]
    const u32* counts  # [tree, row]
    intp n_rows
    intp n_trees
    const i64* roots
    const i64* firsts
    i64* starts
    u32* rows

ctypedef struct Scratch:
    double* counts  # for each listed row
    intp* histogram  # of the counts
    u64* neighbours
    u64* spare


def sort_into_leaves(
    const i64[:, ::1] leaves, const u32[:, ::1] counts, const i64[::1] roots, ThreadPool threads
):
    """List each row, `counts[tree, row]` times, under its leaf, and say where each list starts.

    Tree t's nodes are numbered from `roots[t]` up to `roots[t + 1]`, here and in `leaves`.
    """
    firsts = np.append(0, np.sum(counts, axis=1, dtype=np.int64).cumsum())
    starts, rows = np.zeros(roots[len(counts)], np.int64), np.empty(firsts[len(counts)], np.uint32)
    cdef LeafSort sort = LeafSort(
        &leaves[0, 0], &counts[0, 0], leaves.shape[0], leaves.shape[1], &roots[0],
        <i64*>address_of(firsts), <i64*>address_of(starts), <u32*>address_of(rows),
    )
    threads.finish(sort_tree, &sort, sort.n_trees)
    return starts, rows


cdef Status sort_tree(void* context, intp t, int thread) noexcept nogil:
    cdef LeafSort sort = (<LeafSort*>context)[0]
    cdef const u32* counts = sort.counts + t * sort.n_rows
    cdef intp row, node, i, end = sort.firsts[t]
    cdef i64* start
    for row in range(sort.n_rows):
        sort.starts[sort.leaves[row * sort.n_trees + t]] += counts[row]
    for node in range(sort.roots[t], sort.roots[t + 1]):
        end += sort.starts[node]
        sort.starts[node] = end
    for row in reversed(range(sort.n_rows)):
        start = sort.starts + sort.leaves[row * sort.n_trees + t]
        start[0] -= counts[row]
        for i in range(counts[row]):
            sort.rows[start[0] + i] = row
    return OK


@cython.final
cdef class Matcher:
    """Finds the `top_k` of `n_listed` rows that most often share a leaf with another row."""

    cdef LeafRows leaf_rows
    cdef object owners
    cdef intp n_trees, top_k
    cdef ThreadPool threads
    cdef Scratch* scratch
    # Of the current call. Without `columns`, only the sizes are wanted.
    cdef const i64[:, ::1] leaves
    cdef i64[::1] sizes
    cdef const i64[::1] starts
    cdef int* columns
    cdef double* shared_leaves

    def __init__(self, starts, rows, intp n_listed, intp n_trees, intp top_k, ThreadPool threads):
        cdef Arena arena = Arena()
        self.owners = arena, starts, rows
        self.n_trees, self.top_k, self.threads = n_trees, top_k, threads
        self.leaf_rows = LeafRows(<i64*>address_of(starts), <u32*>address_of(rows))
        self.scratch = <Scratch*>arena.take(threads.size, sizeof(Scratch))
        for thread in range(threads.size):
            self.scratch[thread] = Scratch(
                <double*>arena.take(n_listed, sizeof(double)),
                <intp*>arena.take(n_trees + 1, sizeof(intp)),
                <u64*>arena.take(n_listed, sizeof(u64)),
                <u64*>arena.take(n_listed, sizeof(u64)),
            )

    def count(self, leaves):
        """How many matches each row has, given its leaves."""
        sizes = np.empty(len(leaves), np.int64)
        self.leaves, self.sizes, self.columns = leaves, sizes, NULL
        self.threads.finish(match_rows, <void*>self, (len(leaves) - 1) // ROWS_PER_TASK + 1)
        return sizes

    def match(self, leaves, starts):
        """The counts and the row numbers of each row's matches, by row number from its start on.

        Entries that a row does not need are left zero.
        """
        size = starts[len(leaves)]
        shared_leaves, columns = np.zeros(size), np.zeros(size, np.intc)
        self.shared_leaves = <double*>address_of(shared_leaves)
        self.columns = <int*>address_of(columns)
        self.leaves, self.starts = leaves, starts
        self.threads.finish(match_rows, <void*>self, (len(leaves) - 1) // ROWS_PER_TASK + 1)
        return shared_leaves, columns

    cdef Status match_rows(self, intp first, int thread) noexcept nogil:
        cdef Scratch scratch = self.scratch[thread]
        cdef intp row, i, n_neighbours
        for row in range(first, min(first + ROWS_PER_TASK, self.leaves.shape[0])):
            n_neighbours = self.count_shared_leaves(&self.leaves[row, 0], scratch, thread)
            if self.columns != NULL:
                self.keep_closest(scratch, n_neighbours, self.starts[row])
            else:
                self.sizes[row] = min(n_neighbours, self.top_k)
                for i in range(n_neighbours):
                    scratch.counts[scratch.neighbours[i]] = 0
            if self.threads.stopped(thread):
                return INTERRUPTED
        return OK

    cdef intp count_shared_leaves(
        self, const i64* leaves, Scratch scratch, int thread
    ) noexcept nogil:
        cdef const i64* span
        cdef intp t, n_neighbours = 0
        fetch_leaves(self.leaf_rows, leaves, self.n_trees)
        for t in range(self.n_trees):
            span = self.leaf_rows.starts + leaves[t]
            n_neighbours = add_neighbours(
                self.leaf_rows.rows + span[0], span[1] - span[0], 1, scratch.counts,
                scratch.neighbours,
                n_neighbours,
            )
            if span[1] - span[0] > LARGE_LEAF and self.threads.stopped(thread):
                break
        return n_neighbours

    cdef void keep_closest(self, Scratch scratch, intp n_neighbours, intp at) noexcept nogil:
        """Write out the largest counts, with the earliest rows among equals, and clear all."""
        cdef intp i, row, count, n = 0, least = self.n_trees, n_ties = self.top_k
        memset(scratch.histogram, 0, (self.n_trees + 1) * sizeof(intp))
        for i in range(n_neighbours):
            scratch.histogram[<intp>scratch.counts[scratch.neighbours[i]]] += 1
        while least > 1 and scratch.histogram[least] < n_ties:
            n_ties -= scratch.histogram[least]
            least -= 1
        for i in range(n_neighbours):
            row = scratch.neighbours[i]
            count = <intp>scratch.counts[row]
            scratch.counts[row] = 0
            scratch.neighbours[n] = entry(row, count)
            n += count >= least
        sort_entries(scratch.neighbours, n, scratch.spare)
        for i in range(n):
            count = index_of(scratch.neighbours[i])
            n_ties -= count == least
            if count > least or n_ties >= 0:
                self.columns[at], self.shared_leaves[at] = key_of(scratch.neighbours[i]), count
                at += 1


cdef Status match_rows(void* context, intp task, int thread) noexcept nogil:
    return (<Matcher>context).match_rows(task * ROWS_PER_TASK, thread)
