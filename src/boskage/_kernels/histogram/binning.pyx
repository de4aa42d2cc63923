"""Fixed bins of a ranked, dense table, which serve all rounds of boosting.

A bin's bound exceeds what its cuts gain by about sqrt(rows in the node) / bins. So large nodes need
many bins, while small ones could not repay them. There are several binnings, each nested in the
next.
"""

from libc.math cimport acos, cos, sqrt
from libc.string cimport memset

from ..common.memory cimport Arena
from ..common.threads cimport ThreadPool
from ..common.types cimport OK, Status, intp, u16, u32
from ..data.columns cimport Column, Table, rank_at

cdef enum:
    MIN_BINS = 32

# Bins per square root of the rows: of the whole table, and the fewest for a node.
cdef double TABLE_BINS = 5, NODE_BINS = 3.5

ctypedef struct BinningJob:
    Bins* bins
    const Table* table
    u32* scratch
    intp scratch_size  # for each thread


cdef int resolution_for(const Bins* bins, intp n_rows) noexcept nogil:
    cdef double wanted = max(NODE_BINS * sqrt(n_rows), <double>MIN_BINS)
    cdef int resolution = 0
    while resolution < N_RESOLUTIONS - 1 and bins.finest >> (resolution + 1) >= wanted:
        resolution += 1
    return resolution


cdef int make_bins(
    Bins* bins, Arena arena, const Table* table, ThreadPool threads, u16* codes
) except -1:
    """Bin each column, and fill in codes[column, row]."""
    cdef Arena scratch = Arena()
    cdef BinningJob job = BinningJob(bins, table, NULL, 0)
    cdef intp j, wanted = <intp>(TABLE_BINS * sqrt(table.n_rows))
    bins.n_columns = table.n_columns
    bins.finest = min((wanted // MIN_BINS + 1) * MIN_BINS, <intp>MAX_BINS)
    bins.columns = <BinnedColumn*>arena.take(table.n_columns, sizeof(BinnedColumn))
    for j in range(table.n_columns):
        bins.columns[j].codes = codes + j * table.n_rows
        allocate_binnings(&bins.columns[j], &table.columns[j], bins.finest, arena)
        job.scratch_size = max(job.scratch_size, 3 * table.columns[j].n_ranks)
    job.scratch = <u32*>scratch.take(threads.size * job.scratch_size, sizeof(u32))
    threads.finish(bin_column, &job, table.n_columns)
    for j in range(table.n_columns):
        bins.max_bins = max(bins.max_bins, bins.columns[j].binnings[0].count)
    return 0


cdef int allocate_binnings(
    BinnedColumn* binned, const Column* column, intp n_bins, Arena arena
) except -1:
    cdef intp size = 1 + (column.n_ranks if column.categorical else min(column.n_ranks, n_bins + 1))
    cdef u32* memory = <u32*>arena.take(N_RESOLUTIONS * 3 * size, sizeof(u32))
    cdef intp k
    for k in range(N_RESOLUTIONS):
        binned.binnings[k] = Binning(0, memory, memory + size, memory + 2 * size)
        memory += 3 * size
    return 0


cdef Status bin_column(void* context, intp feature, int thread) noexcept nogil:
    cdef BinningJob* job = <BinningJob*>context
    cdef Column column = job.table.columns[feature]
    cdef BinnedColumn* binned = &job.bins.columns[feature]
    cdef u32* counts = job.scratch + thread * job.scratch_size
    cdef u32* examples = counts + column.n_ranks
    cdef u32* merged = examples + column.n_ranks
    cdef intp i, n_bins = job.bins.finest
    memset(counts, 0, column.n_ranks * sizeof(u32))
    for i in range(column.length):
        counts[rank_at(&column, i)] += 1
        examples[rank_at(&column, i)] = i
    merge_bins(
        &column, Binning(column.n_ranks, NULL, NULL, examples), n_bins, counts, merged,
        binned.binnings,
    )
    for i in range(column.length):
        binned.codes[i] = merged[rank_at(&column, i)]
    for i in range(binned.binnings[0].count):
        binned.common = i if counts[i] > counts[binned.common] else binned.common
    binned.density = 1 - counts[binned.common] / <double>column.length
    for i in range(1, N_RESOLUTIONS):
        if n_bins >= 2 * MIN_BINS:
            n_bins //= 2
            merge_bins(&column, binned.binnings[i - 1], n_bins, counts, merged, &binned.binnings[i])
        else:
            binned.binnings[i] = binned.binnings[i - 1]
    return OK


cdef void merge_bins(
    const Column* column, Binning fine, intp n_bins, u32* counts, u32* merged, Binning* coarse
) noexcept nogil:
    """Merge bins, or single ranks, into at most `n_bins` and one for missing values.

    Update `counts`, and note in `merged` where each went. A cut near either end gains the most from
    a few rows, so bins shrink there, as the steps of a cosine do. That makes the bounds of all bins
    about equally tight.
    """
    cdef bint keeps_all = column.categorical or fine.count <= n_bins, of_ranks = fine.starts == NULL
    cdef intp b, size, step = 0, count = 0
    cdef double before = 0, edge = -1
    for b in range(fine.count):
        size = counts[b]
        if keeps_all or before + size / 2.0 > edge or (b == 1 and column.has_missing):
            coarse.starts[count] = b if of_ranks else fine.starts[b]
            coarse.first_codes[count] = count if of_ranks else fine.first_codes[b]
            coarse.examples[count], counts[count] = fine.examples[b], 0
            count += 1
            while before + size / 2.0 > edge and not keeps_all:
                step += 1
                edge = column.length * (1 - cos(acos(-1) * step / n_bins)) / 2
        before += size
        counts[count - 1] += size
        merged[b] = count - 1
    coarse.count = count
    coarse.starts[count] = column.n_ranks
    coarse.first_codes[count] = count if of_ranks else fine.first_codes[fine.count]
