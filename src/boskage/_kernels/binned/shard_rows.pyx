"""The work on rows that a `RemoteFinder` asks of each part of a table."""

import numpy as np

from ..common.memory cimport Arena, address_of
from ..common.threads cimport ThreadPool
from ..common.types cimport OK, SLACK, intp, u8, u32, u64
from ..tree.nodes cimport FEATURE_MASK, Node
from .cells cimport Grid, layout_for
from .features cimport Feature
from .fill cimport accumulate
from .quantise cimport Gradients, Sizes, quantise, sum_sizes
from .refit cimport Moments, sum_moments
from .row_partition cimport Partition, mark_left_bins, partition_rows
from .table cimport BinnedFeatures

ctypedef struct Place:
    intp start
    intp n


cdef class ShardRows:
    """A node is `n` rows of a list, from `start`. All arrays are contiguous.

    `starts` says where each column's bins start in the histograms that all shards add to.
    """

    cdef BinnedFeatures table
    cdef ThreadPool threads
    cdef Gradients gradients
    cdef Feature** by_column
    cdef const intp* starts
    cdef u32* rows
    cdef u32* spare
    cdef u8* goes_left
    cdef object owners, by_row

    def __init__(self, BinnedFeatures table, starts, intp n_all_rows, intp min_leaf):
        cdef Arena arena = Arena()
        cdef intp j
        self.table, self.threads, self.owners = table, ThreadPool(1), (arena, starts)
        self.starts = <intp*>address_of(starts)
        self.gradients.layout = layout_for(n_all_rows, min_leaf)
        self.gradients.terms = <u64*>arena.take(table.n_rows, sizeof(u64))
        self.rows = <u32*>arena.take(table.n_rows, sizeof(u32))
        self.spare = <u32*>arena.take(table.n_rows, sizeof(u32))
        self.goes_left = <u8*>arena.take(table.most_bins, sizeof(u8))
        self.by_column = <Feature**>arena.take(table.n_columns, sizeof(Feature*))
        for j in range(table.n_features):
            self.by_column[table.features[j].column] = &table.features[j]

    def set_gradients(self, hessians, steps):
        if not hessians.dtype == steps.dtype == np.float64:
            raise TypeError("Hessians and steps must be float64.")
        self.by_row = hessians, steps
        self.gradients.hessians = <double*>address_of(hessians)
        self.gradients.steps = <double*>address_of(steps)

    def list_rows(self, drawn=None):
        """Start the list anew, with the uint32 rows that are `drawn` or with all. Counts them."""
        cdef intp i, n = self.table.n_rows if drawn is None else len(drawn)
        cdef const u32* given = NULL if drawn is None else <u32*>address_of(drawn)
        cdef u32* rows = self.rows
        for i in range(n):
            rows[i] = i if given == NULL else given[i]
        return n

    cdef const u32* listed(self, intp start, intp n) noexcept nogil:
        return NULL if n == self.table.n_rows else self.rows + start

    def measure(self, intp start, intp n):
        cdef Sizes sizes
        with nogil:
            sizes = sum_sizes(&self.gradients, self.listed(start, n), n, self.threads, False)
        return sizes

    def quantise(self, intp start, intp n, Grid grid, u64 seed):
        """Returns the total of the terms."""
        cdef u64 total
        with nogil:
            total = quantise(
                &self.gradients, self.listed(start, n), n, grid, seed, self.threads, False
            )
        return total

    def fill(self, intp start, intp n, histogram):
        """Add to a uint64 histogram. Its common bins are not to be trusted."""
        scratch = np.empty(self.table.n_cells + SLACK, np.uint64)
        cdef u64* cells = <u64*>address_of(scratch)
        cdef u64* sums = <u64*>address_of(histogram)
        cdef Feature feature
        cdef intp j, b, first
        with nogil:
            accumulate(
                self.table.segments, self.table.n_segments, self.gradients.terms,
                self.listed(start, n), 0, n, cells,
            )
            for j in range(self.table.n_features):
                feature = self.table.features[j]
                first = self.starts[feature.column]
                for b in range(feature.n_bins):
                    sums[first + b] += cells[feature.first_cell + b]

    def partition(self, intp start, intp n, intp column, const u8* goes_left):
        """`goes_left` has a byte for each bin. Counts the left rows."""
        with nogil:
            n = self.divide(start, n, self.by_column[column], goes_left)
        return n

    cdef intp divide(
        self, intp start, intp n, const Feature* feature, const u8* goes_left
    ) noexcept nogil:
        cdef Partition partition = Partition(
            feature, &self.table.segments[feature.segment], goes_left, n, self.rows + start, NULL,
            self.spare,
        )
        return partition_rows(&partition, self.threads, False)

    def mark(self, intp start, intp n, u32 leaf, leaves):
        """Note the node's rows as being in this leaf, in a uint32 array."""
        cdef u32* marks = <u32*>address_of(leaves)
        with nogil:
            mark_rows(self.rows + start, n, leaf, marks)

    def sum_moments(self, leaves, intp n_leaves):
        sums = np.zeros((n_leaves, sizeof(Moments) // sizeof(double)))
        cdef const u32* marks = <u32*>address_of(leaves)
        cdef Moments* moments = <Moments*>address_of(sums)
        cdef bint done
        with nogil:
            done = OK == sum_moments(
                &self.gradients, marks, self.table.n_rows, n_leaves, self.threads, moments
            )
        if not done:
            raise MemoryError
        return sums

    def find_leaves(self, tree, leaves):
        """Send all rows down a tree that was grown on these bins."""
        places = np.zeros((len(tree.nodes), 2), np.intp)
        cdef Place* ranges = <Place*>address_of(places)
        cdef const Node* nodes = <Node*>address_of(tree.nodes)
        cdef const u32* levels = <u32*>address_of(tree.levels)
        cdef u32* marks = <u32*>address_of(leaves)
        cdef const Feature* feature
        cdef intp node, left, start, n, n_left, n_nodes = len(places)
        ranges[0].n = self.list_rows()
        with nogil:
            for node in range(n_nodes):
                start, n, left = ranges[node].start, ranges[node].n, node + nodes[node].jump
                if left == node:
                    mark_rows(self.rows + start, n, node, marks)
                    continue
                feature = self.by_column[nodes[node].feature & FEATURE_MASK]
                mark_left_bins(feature, &nodes[node], levels, self.goes_left)
                n_left = self.divide(start, n, feature, self.goes_left)
                ranges[left] = Place(start, n_left)
                ranges[left + 1] = Place(start + n_left, n - n_left)


cdef inline void mark_rows(const u32* rows, intp n, u32 leaf, u32* leaves) noexcept nogil:
    cdef intp i
    for i in range(n):
        leaves[rows[i]] = leaf
