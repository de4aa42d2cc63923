"""Fixed bins of a ranked, dense table, which all rounds of boosting share."""

from libc.math cimport M_PI, cos
from libc.string cimport memset

from .base cimport OK, Status, i64, intp, u8, u16, u32
from .columns cimport Column, Table, rank_at
from .memory cimport Arena
from .threads cimport Team

cdef enum:
    ROWS = 2048  # to a task
    ROWS_PER_BIN = 32  # at least, on average

ctypedef struct Binning:
    Bins* bins
    const Table* table
    u32* counts  # [thread, rank], and then that rank's bin
    intp most_ranks
    intp n_bins


cdef int make_bins(Bins* bins, Arena arena, const Table* table, Team team) except -1:
    cdef Arena scratch = Arena()
    cdef intp j, size, n = table.n_rows, n_tasks = (n - 1) // ROWS + 1
    cdef Binning binning = Binning(bins, table, NULL, 1, min(max(n // ROWS_PER_BIN, 8), MAX_BINS))
    cdef u16* codes = <u16*>arena.take(n * table.n_columns, sizeof(u16))
    bins.columns = <Binned*>arena.take(table.n_columns, sizeof(Binned))
    for j in range(table.n_columns):
        size = table.columns[j].n_ranks if table.columns[j].categorical else binning.n_bins
        bins.columns[j].codes = codes + j * n
        bins.columns[j].starts = <u32*>arena.take(2 * size + 1, sizeof(u32))
        bins.columns[j].examples = bins.columns[j].starts + size + 1
        binning.most_ranks = max(binning.most_ranks, table.columns[j].n_ranks)
    binning.counts = <u32*>scratch.take(team.size * binning.most_ranks, sizeof(u32))
    team.finish(bin_column, &binning, table.n_columns)

    lay_out(bins, arena, table.n_columns)
    bins.dense = <u8*>arena.take(n * bins.n_dense, sizeof(u8))
    bins.list_starts = <i64*>arena.take(n + 1, sizeof(i64))
    team.finish(pack_rows, &binning, n_tasks)
    if bins.n_dense < table.n_columns:
        for j in range(n):
            bins.list_starts[j + 1] += bins.list_starts[j]
        bins.lists = <u32*>arena.take(bins.list_starts[n], sizeof(u32))
        team.finish(list_rows, &binning, n_tasks)
    return 0


cdef int lay_out(Bins* bins, Arena arena, intp n_columns) except -1:
    cdef Binned* column
    cdef intp j, n_listed = 0
    bins.by_kind = <Binned**>arena.take(n_columns, sizeof(Binned*))
    for j in range(n_columns):
        column = &bins.columns[j]
        column.first = bins.n_cells
        bins.n_cells += column.count
        bins.most_bins = max(bins.most_bins, column.count)
        if column.common < 0:
            bins.by_kind[bins.n_dense] = column
            bins.n_dense += 1
        else:
            n_listed += 1
            bins.by_kind[n_columns - n_listed] = column
    return 0


cdef Status bin_column(void* context, intp feature, int thread) noexcept nogil:
    cdef Binning* binning = <Binning*>context
    cdef Column column = binning.table.columns[feature]
    cdef Binned* binned = &binning.bins.columns[feature]
    cdef u32* counts = binning.counts + thread * binning.most_ranks
    cdef intp row
    memset(counts, 0, column.n_ranks * sizeof(u32))
    for row in range(column.length):
        counts[rank_at(&column, row)] += 1
    group_ranks(&column, counts, binning.n_bins, binned)
    for row in range(column.length):
        binned.codes[row] = counts[rank_at(&column, row)]
        binned.examples[binned.codes[row]] = row
    return OK


cdef void group_ranks(const Column* column, u32* counts, intp n_bins, Binned* out) noexcept nogil:
    """Replace each rank's count by its bin.

    A cut near either end gains the most from a few rows, so bins shrink there, as the steps of a
    cosine do. That makes the bounds of all bins about equally tight.
    """
    cdef bint apart = column.categorical or column.n_ranks <= n_bins
    cdef intp rank, step = 0, count = 0, size = 0, most = 0, common = 0
    cdef double before = 0, edge = -1
    for rank in range(column.n_ranks):
        if apart or before + counts[rank] / 2.0 > edge or (rank == 1 and column.has_missing):
            out.starts[count] = rank
            count += 1
            size = 0
            while before + counts[rank] / 2.0 > edge:
                step += 1
                edge = column.length * (1 - cos(M_PI * step / (n_bins - 1))) / 2
        before += counts[rank]
        size += counts[rank]
        counts[rank] = count - 1
        if size > most:
            most, common = size, count - 1
    out.count = count
    out.starts[count] = column.n_ranks
    out.common = common if count > MAX_BINS or most > 0.8 * column.length else -1


cdef Status pack_rows(void* context, intp task, int thread) noexcept nogil:
    """Copy the dense columns' codes, and count each row's listed cells."""
    cdef Binning* binning = <Binning*>context
    cdef Bins bins = binning.bins[0]
    cdef Binned column
    cdef intp j, row, end = min((task + 1) * ROWS, binning.table.n_rows)
    for j in range(binning.table.n_columns):
        column = bins.by_kind[j][0]
        for row in range(task * ROWS, end):
            if j < bins.n_dense:
                bins.dense[row * bins.n_dense + j] = column.codes[row]
            else:
                bins.list_starts[row + 1] += column.codes[row] != column.common
    return OK


cdef Status list_rows(void* context, intp task, int thread) noexcept nogil:
    cdef Binning* binning = <Binning*>context
    cdef Bins bins = binning.bins[0]
    cdef Binned column
    cdef i64 ends[ROWS]
    cdef intp i, j, first = task * ROWS, n = min(<intp>ROWS, binning.table.n_rows - first)
    for i in range(n):
        ends[i] = bins.list_starts[first + i]
    for j in range(bins.n_dense, binning.table.n_columns):
        column = bins.by_kind[j][0]
        for i in range(n):
            if column.codes[first + i] != column.common:
                bins.lists[ends[i]] = column.first + column.codes[first + i]
                ends[i] += 1
    return OK
