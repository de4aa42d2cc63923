"""Replace each column's values by the numbers of their bins."""

from libc.math cimport INFINITY
from libc.string cimport memset

import numpy as np

from ..common.memory cimport Arena
from ..common.threads cimport ThreadPool
from ..common.types cimport OK, Status, intp, u8, u32
from ..data.columns cimport Column, Columns, rank_at, value_at
from ..splitter.partition cimport midpoint
from .bin_edges cimport MAX_BINS, Distinct, choose_bins

from ..data.rank import rank_columns

cdef enum:
    RANKED_CELLS = 1 << 20  # of a dense table at a time, so that all its ranks never exist

ctypedef struct Scratch:
    Distinct* values
    u32* counts  # of rows, by rank
    u8* bin_of_rank

ctypedef struct Binning:
    const Column* columns
    Feature** features
    Scratch* scratch
    const double* weights
    intp weight_step
    double total_weight
    intp n_rows
    intp max_bins


cdef int bin_by_rank(
    Columns columns, list chosen, const double[:] weights, intp max_bins, ThreadPool threads,
    Feature* features,
) except -1:
    """Describe each chosen column in `features`, whose `codes` and `edges` have room already.

    Rows of no weight have no say in the bins.
    """
    cdef intp i, j, first, thread, n_rows = columns.table.n_rows, n_columns = len(chosen)
    cdef Arena arena = Arena()
    cdef intp most_ranks = max(n_rows, columns.table.most_levels) + 1
    cdef intp batch = threads.size * max(RANKED_CELLS // (n_rows * threads.size), 1)
    cdef Columns ranked
    cdef Binning binning = Binning(
        NULL, <Feature**>arena.take(n_columns, sizeof(Feature*)),
        <Scratch*>arena.take(threads.size, sizeof(Scratch)), &weights[0],
        weights.strides[0] // sizeof(double), np.sum(weights), n_rows, max_bins,
    )
    for thread in range(threads.size):
        binning.scratch[thread] = Scratch(
            <Distinct*>arena.take(most_ranks, sizeof(Distinct)),
            <u32*>arena.take(most_ranks, sizeof(u32)), <u8*>arena.take(most_ranks, sizeof(u8)),
        )
    if columns.table.row_starts != NULL:
        batch = n_columns
    for first in range(0, n_columns, batch):
        ranked = Columns(n_rows, min(batch, n_columns - first))
        ranked.table.row_starts = columns.table.row_starts
        for i, j in enumerate(chosen[first : first + batch]):
            ranked.table.columns[i], binning.features[i] = columns.table.columns[j], &features[j]
        rank_columns(ranked, threads)
        binning.columns = ranked.table.columns
        threads.finish(bin_column, &binning, ranked.table.n_columns)
    return 0


cdef Status bin_column(void* context, intp task, int thread) noexcept nogil:
    cdef const Binning* binning = <Binning*>context
    cdef Column column = binning.columns[task]
    cdef Feature* feature = binning.features[task]
    cdef Scratch scratch = binning.scratch[thread]
    cdef u8* codes = feature.codes
    cdef intp i
    feature.categorical = column.categorical
    feature.has_missing = column.categorical or column.has_missing
    if codes == NULL:
        feature.n_bins, feature.n_uncommon = column.n_ranks, binning.n_rows
        return OK
    weigh_values(binning, &column, scratch)
    if column.categorical:
        feature.n_bins = column.n_ranks
        for i in range(column.n_ranks):
            scratch.bin_of_rank[i] = i
    else:
        bin_numbers(feature, scratch, column.n_ranks, binning.max_bins)
    for i in range(column.length):
        codes[i] = scratch.bin_of_rank[rank_at(&column, i)]
    find_common_bin(feature, &column, scratch, binning.n_rows)
    return OK


cdef void weigh_values(
    const Binning* binning, const Column* source, Scratch scratch
) noexcept nogil:
    cdef Column column = source[0]
    cdef bint sparse = column.rows != NULL
    cdef intp i, rank, n_stored = column.length - sparse
    cdef double weight, stored_weight = 0
    memset(scratch.values, 0, column.n_ranks * sizeof(Distinct))
    memset(scratch.counts, 0, column.n_ranks * sizeof(u32))
    for i in range(n_stored):
        rank = rank_at(&column, i)
        weight = binning.weights[(column.rows[i] if sparse else i) * binning.weight_step]
        if scratch.counts[rank] == 0:
            scratch.values[rank].value = value_at(&column, i)
        scratch.values[rank].weight += weight
        scratch.counts[rank] += 1
        stored_weight += weight
    if sparse and n_stored < binning.n_rows:
        rank = rank_at(&column, n_stored)
        scratch.values[rank].weight += max(binning.total_weight - stored_weight, 0.0)
        scratch.counts[rank] += binning.n_rows - n_stored


cdef void bin_numbers(
    Feature* feature, Scratch scratch, intp n_ranks, intp max_bins
) noexcept nogil:
    cdef intp starts[MAX_BINS + 1]
    cdef intp b, rank, n = 0, first = feature.has_missing
    cdef Distinct* values = scratch.values
    # The values that have weight move to the front. Until then, `bin_of_rank` says which they are.
    for rank in range(first, n_ranks):
        values[n] = values[rank]
        scratch.bin_of_rank[rank] = values[n].weight > 0
        n += values[n].weight > 0
    cdef double step
    cdef intp count = max(choose_bins(values, n, max_bins, starts, &step), 1)
    feature.n_bins = first + count
    count_tail_cuts(feature, values, starts, count, step)
    for b in range(1, count):
        feature.edges[first + b - 1] = midpoint(
            values[starts[b] - 1].value, values[starts[b]].value
        )
    feature.edges[feature.n_bins - 1] = INFINITY
    b = n = 0
    for rank in range(first, n_ranks):
        n += scratch.bin_of_rank[rank]
        b += b + 1 < count and n > starts[b + 1]
        scratch.bin_of_rank[rank] = first + b
    scratch.bin_of_rank[0] = 0


cdef void count_tail_cuts(
    Feature* feature, const Distinct* values, const intp* starts, intp count, double step
) noexcept nogil:
    cdef intp b, low = 0, high
    cdef double below = 0, above = 0
    feature.n_low_cuts = feature.n_high_cuts = 0
    if step == 0:
        return
    high = starts[count]
    while low < high and below + values[low].weight < step:
        below += values[low].weight
        low += 1
    while high > low and above + values[high - 1].weight < step:
        above += values[high - 1].weight
        high -= 1
    for b in range(1, count):
        feature.n_low_cuts += starts[b] <= low
        feature.n_high_cuts += starts[b] >= high


cdef void find_common_bin(
    Feature* feature, const Column* column, Scratch scratch, intp n_rows
) noexcept nogil:
    cdef intp counts[MAX_BINS]
    cdef intp i
    memset(counts, 0, feature.n_bins * sizeof(intp))
    for i in range(column.n_ranks):
        counts[scratch.bin_of_rank[i]] += scratch.counts[i]
    set_common_bin(
        feature, counts, n_rows, -1 if column.rows == NULL else feature.codes[column.length - 1]
    )


cdef void set_common_bin(
    Feature* feature, const intp* counts, intp n_rows, intp bin_of_zero
) noexcept nogil:
    """From the rows in each bin. `bin_of_zero` is negative unless the column is sparse."""
    cdef intp b, common = 0
    for b in range(feature.n_bins):
        common = b if counts[b] > counts[common] else common
    feature.common_bin = common if bin_of_zero < 0 else bin_of_zero
    feature.n_uncommon = n_rows - counts[feature.common_bin]
