"""Bin the rows of one table by the bins of another, so that their histograms can be added.

Bins travel as three arrays: where each column's bins start among all, each column's common bin,
and each bin's upper edge. Every column's first bin is that of missing values.
"""

from libc.string cimport memcpy

import numpy as np

from ..common.memory cimport address_of
from ..common.threads cimport ThreadPool
from ..common.types cimport intp, u8
from ..data.columns cimport Column, Columns, value_at
from .bin_edges cimport MAX_BINS
from .features cimport Feature
from .table cimport BinnedFeatures

cdef enum:
    BLOCK_ROWS = 256  # whose searches overlap, and whose values stay in cache for the next column


def export_bins(BinnedFeatures table):
    """Of a table that kept all its columns, and had a missing value in each."""
    cdef const Feature* feature
    cdef intp j
    starts, common = np.zeros(table.n_columns + 1, np.intp), np.zeros(table.n_columns, np.intp)
    for j in range(table.n_features):
        feature = &table.features[j]
        starts[feature.column + 1], common[feature.column] = feature.n_bins, feature.common_bin
    starts = starts.cumsum()
    edges = np.zeros(starts[table.n_columns])
    for j in range(table.n_features):
        feature = &table.features[j]
        if not feature.categorical:
            memcpy(
                <double*>address_of(edges) + <intp>starts[feature.column], feature.edges,
                feature.n_bins * sizeof(double),
            )
    return starts, common, edges


def find_bins(Columns columns, bins):
    """The bins of a dense table, as [column, row]. They are 0 where a byte cannot hold them."""
    cdef intp j, block, first, n_bins, n_rows = columns.table.n_rows
    cdef const intp* starts = <intp*>address_of(bins[0])
    cdef const double* edges = <double*>address_of(bins[2])
    found = np.zeros((columns.table.n_columns, n_rows), np.uint8)
    cdef u8* codes = <u8*>address_of(found)
    with nogil:
        for block in range((n_rows + BLOCK_ROWS - 1) // BLOCK_ROWS):
            first = block * BLOCK_ROWS
            for j in range(columns.table.n_columns):
                n_bins = starts[j + 1] - starts[j]
                if n_bins <= MAX_BINS:
                    bin_block(
                        &columns.table.columns[j], first, edges + starts[j], n_bins,
                        codes + j * n_rows + first,
                    )
    return found


cdef void bin_block(
    const Column* source, intp first, const double* edges, intp n_bins, u8* codes
) noexcept nogil:
    cdef Column column = source[0]
    cdef double values[BLOCK_ROWS]
    cdef intp found[BLOCK_ROWS]
    cdef intp i, half, n_left = n_bins - 1, n = min(column.length - first, <intp>BLOCK_ROWS)
    for i in range(n):
        values[i], found[i] = value_at(&column, first + i), 1
    if column.categorical:
        for i in range(n):
            codes[i] = <u8>values[i] + 1 if values[i] >= 0 else 0
        return
    while n_left > 1:
        half = n_left // 2
        for i in range(n):
            found[i] += half * (values[i] > edges[found[i] + half - 1])
        n_left -= half
    for i in range(n):
        codes[i] = found[i] * (values[i] == values[i])


cdef class GivenBinsFeatures(BinnedFeatures):
    """A sparse table holds values. A dense one holds what `find_bins` gave, where it gave any."""

    cdef object bins

    def __init__(self, Columns columns, bins):
        self.bins = bins
        BinnedFeatures.__init__(self, columns, None, 0, 0, ThreadPool(1), 1)
        if columns.table.row_starts == NULL:  # only sparse features still point into it
            self.columns = None

    cdef int bin(self, Feature* features, weights, intp max_bins, ThreadPool threads) except -1:
        cdef const intp* starts = <intp*>address_of(self.bins[0])
        cdef const intp* common = <intp*>address_of(self.bins[1])
        cdef double* edges = <double*>address_of(self.bins[2])
        cdef Feature* feature
        cdef intp j
        for j in range(self.n_columns):
            feature = &features[j]
            feature.categorical = self.columns.table.columns[j].categorical
            feature.n_bins, feature.edges = starts[j + 1] - starts[j], edges + starts[j]
            feature.has_missing, feature.common_bin = True, common[j]
            feature.n_uncommon = self.n_rows
            if feature.codes != NULL:
                fill_codes(feature, &self.columns.table.columns[j])
        return 0


cdef void fill_codes(Feature* feature, const Column* column) noexcept nogil:
    cdef u8* codes = feature.codes
    cdef u8 common = feature.common_bin
    cdef intp i, first = 0, n_uncommon = 0
    if column.rows == NULL:
        memcpy(codes, column.data, column.length)
    while column.rows != NULL and first < column.length:
        bin_block(column, first, feature.edges, feature.n_bins, codes + first)
        first += BLOCK_ROWS
    for i in range(column.length):
        n_uncommon += codes[i] != common
    feature.n_uncommon = n_uncommon
