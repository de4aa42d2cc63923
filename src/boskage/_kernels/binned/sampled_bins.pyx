"""Bin long columns by edges that are chosen on a sample, since sorting them takes much memory."""

from libc.math cimport INFINITY
from libc.string cimport memset

import numpy as np

from ..common.memory cimport address_of
from ..common.threads cimport ThreadPool
from ..common.types cimport OK, Status, i64, intp, u8
from ..data.columns cimport FLOAT64, Column, Columns, value_at
from .bin_edges cimport MAX_BINS
from .features cimport Feature, bin_by_rank, set_common_bin

cdef enum:
    SAMPLE_ROWS = 1 << 18
    BLOCK_ROWS = 256  # of a row-major table, which stay in cache for all columns
    TASK_ROWS = 64 * BLOCK_ROWS

ctypedef struct Coding:
    const Column* columns
    Feature* features
    const i64* chosen
    intp n_chosen
    intp n_rows
    u8* failed  # by column: whether it has missing values that the sample lacks


cdef list bin_by_sample(
    Columns columns, weights, intp max_bins, ThreadPool threads, Feature* features
):
    """Bin the columns that a sample suits, and return the others.

    Those are all the columns of a short or sparse table, and any with few values in the sample,
    whose rare ones may deserve bins.
    """
    cdef intp j, n_columns = columns.table.n_columns
    if columns.table.row_starts != NULL or np.count_nonzero(weights) <= 2 * SAMPLE_ROWS:
        return list(range(n_columns))
    numbers = [j for j in range(n_columns) if not columns.table.columns[j].categorical]
    choose_edges(columns, numbers, weights, max_bins, threads, features)
    chosen = np.array(
        [j for j in numbers if features[j].n_bins - features[j].has_missing == max_bins], np.int64
    )
    failed = np.ones(n_columns, np.uint8)
    failed[chosen] = False
    for j in chosen:
        for b in range(features[j].n_bins, MAX_BINS):
            features[j].edges[b] = INFINITY
    cdef Coding coding = Coding(
        columns.table.columns, features, <const i64*>address_of(chosen), len(chosen),
        columns.table.n_rows, <u8*>address_of(failed),
    )
    threads.finish(code_rows, &coding, (coding.n_rows - 1) // TASK_ROWS + 1)
    threads.finish(count_codes, &coding, coding.n_chosen)
    return np.flatnonzero(failed).tolist()


def sample_rows(intp n, intp most=SAMPLE_ROWS):
    """The positions of those among n rows that choose the bins: all, unless `most` are under half.

    Then one comes from each stretch of the rows, so that no period in them can mislead.
    """
    cdef intp size = min(most, <intp>SAMPLE_ROWS)
    if n <= 2 * size:
        return np.arange(n, dtype=np.int64)
    starts = np.arange(size + 1, dtype=np.int64) * n // size
    return np.random.default_rng(0).integers(starts[:size], starts[1:])


cdef draw_rows(weights):
    """Among the rows that have weight."""
    cdef intp n = np.count_nonzero(weights)
    drawn = sample_rows(n)
    return drawn if n == len(weights) else np.flatnonzero(weights)[drawn].astype(np.int64)


cdef int choose_edges(
    Columns columns, list numbers, weights, intp max_bins, ThreadPool threads, Feature* features
) except -1:
    cdef const i64[::1] rows = draw_rows(weights)
    cdef double[:, ::1] values = np.empty((threads.size, SAMPLE_ROWS))
    cdef Columns sample = Columns(SAMPLE_ROWS, columns.table.n_columns)
    cdef Column* column
    cdef intp i, j, place, first
    weights = weights[np.asarray(rows)]
    for first in range(0, len(numbers), threads.size):
        batch = numbers[first : first + threads.size]
        for place, j in enumerate(batch):
            for i in range(SAMPLE_ROWS):
                values[place, i] = value_at(&columns.table.columns[j], rows[i])
            column = &sample.table.columns[j]
            column.data, column.stride = <const char*>&values[place, 0], sizeof(double)
            column.storage, column.length = FLOAT64, SAMPLE_ROWS
        bin_by_rank(sample, batch, weights, max_bins, threads, features)
    return 0


cdef Status code_rows(void* context, intp task, int thread) noexcept nogil:
    cdef const Coding* coding = <Coding*>context
    cdef intp i, j, n, start = task * TASK_ROWS, end = min(start + TASK_ROWS, coding.n_rows)
    while start < end:
        n = min(end - start, <intp>BLOCK_ROWS)
        for i in range(coding.n_chosen):
            j = coding.chosen[i]
            if not code_block(coding.columns[j], coding.features[j], start, n):
                coding.failed[j] = True
        start += n
    return OK


cdef bint code_block(Column column, Feature feature, intp start, intp n) noexcept nogil:
    """False if a value has no bin. The rows' binary searches advance together, so none waits."""
    cdef double values[BLOCK_ROWS]
    cdef intp bins[BLOCK_ROWS]
    cdef intp i, half = MAX_BINS // 2
    cdef const double* edges
    cdef bint any_missing = False
    for i in range(n):
        values[i], bins[i] = value_at(&column, start + i), feature.has_missing
    while half:
        edges = feature.edges + half - 1
        for i in range(n):
            bins[i] += half * (edges[bins[i]] < values[i])
        half //= 2
    for i in range(n):
        feature.codes[start + i] = bins[i] * (values[i] == values[i])
        any_missing |= values[i] != values[i]
    return feature.has_missing or not any_missing


cdef Status count_codes(void* context, intp task, int thread) noexcept nogil:
    cdef const Coding* coding = <Coding*>context
    cdef Feature* feature = &coding.features[coding.chosen[task]]
    cdef const u8* codes = feature.codes
    cdef intp counts[MAX_BINS]
    cdef intp row
    memset(counts, 0, sizeof(counts))
    for row in range(coding.n_rows):
        counts[codes[row]] += 1
    set_common_bin(feature, counts, coding.n_rows, -1)
    return OK
