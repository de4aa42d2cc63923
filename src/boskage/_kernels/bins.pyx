"""Fixed bins of a ranked, dense table, which all rounds of boosting share.

A bin's bound exceeds what its cuts gain by about sqrt(rows in the node) / bins. So large nodes need
many bins, while small ones could not repay them. There are several grains, each nested in the next.
"""

from libc.math cimport M_PI, cos, sqrt
from libc.string cimport memset

from .base cimport OK, Status, i64, intp, u16, u32
from .columns cimport Column, Table, rank_at
from .memory cimport Arena
from .threads cimport Team

cdef enum:
    ROWS = 2048  # to a task
    FEWEST_BINS = 32

# Bins for each root of a row: in the whole table, and at least in a node.
cdef double TABLE_BINS = 6, NODE_BINS = 3

ctypedef struct Binning:
    Bins* bins
    const Table* table
    u32* scratch
    intp room  # for each thread


cdef int grain_for(const Bins* bins, intp n_rows) noexcept nogil:
    cdef int grain = 0
    while grain < N_GRAINS - 1 and bins.finest >> 2 * (grain + 1) >= NODE_BINS * sqrt(n_rows):
        grain += 1
    return grain


cdef int make_bins(Bins* bins, Arena arena, const Table* table, Team team) except -1:
    cdef Arena scratch = Arena()
    cdef intp j, n = table.n_rows
    cdef Binning binning = Binning(bins, table, NULL, 0)
    cdef u16* codes = <u16*>arena.take(n * table.n_columns, sizeof(u16))
    bins.n_columns = table.n_columns
    bins.finest = min(max(<intp>(TABLE_BINS * sqrt(n)), <intp>FEWEST_BINS), <intp>MAX_BINS)
    bins.columns = <Binned*>arena.take(table.n_columns, sizeof(Binned))
    for j in range(table.n_columns):
        bins.columns[j].codes = codes + j * n
        make_room(&bins.columns[j], &table.columns[j], bins.finest, arena)
        binning.room = max(binning.room, 3 * table.columns[j].n_ranks)
    binning.scratch = <u32*>scratch.take(team.size * binning.room, sizeof(u32))
    team.finish(bin_column, &binning, table.n_columns)
    for j in range(table.n_columns):
        bins.columns[j].first = bins.n_cells
        bins.n_cells += bins.columns[j].grains[0].count
        bins.most_bins = max(bins.most_bins, bins.columns[j].grains[0].count)

    bins.list_starts = <i64*>arena.take(n + 1, sizeof(i64))
    team.finish(list_rows, &binning, (n - 1) // ROWS + 1)
    for j in range(n):
        bins.list_starts[j + 1] += bins.list_starts[j]
    if bins.list_starts[n]:
        bins.lists = <u32*>arena.take(bins.list_starts[n], sizeof(u32))
        team.finish(list_rows, &binning, (n - 1) // ROWS + 1)
    share_out(bins, n, team.size)
    return 0


cdef int make_room(Binned* binned, const Column* column, intp n_bins, Arena arena) except -1:
    cdef intp size = column.n_ranks if column.categorical else min(column.n_ranks, n_bins)
    cdef u32* room = <u32*>arena.take(N_GRAINS * (3 * size + 1), sizeof(u32))
    cdef intp k
    for k in range(N_GRAINS):
        binned.grains[k] = Grain(0, room, room + size + 1, <u16*>(room + 2 * size + 1))
        room += 3 * size + 1
    return 0


cdef void share_out(Bins* bins, intp n_rows, int n_threads) noexcept:
    """Give each thread about the same work. The last one takes the lists."""
    cdef double cost = 2 + 2.0 * bins.list_starts[n_rows] / n_rows if bins.lists != NULL else 0
    cdef intp j, done = 0
    for j in range(bins.n_columns):
        cost += bins.columns[j].common < 0
    bins.list_owner = n_threads - 1
    for j in range(bins.n_columns):
        bins.columns[j].owner = bins.list_owner
        if bins.columns[j].common < 0:
            bins.columns[j].owner = <intp>((done + 0.5) * n_threads / cost)
            done += 1


cdef Status bin_column(void* context, intp feature, int thread) noexcept nogil:
    cdef Binning* binning = <Binning*>context
    cdef Column column = binning.table.columns[feature]
    cdef Binned* binned = &binning.bins.columns[feature]
    cdef u32* counts = binning.scratch + thread * binning.room
    cdef u32* examples = counts + column.n_ranks
    cdef u32* groups = examples + column.n_ranks
    cdef intp i, n_bins = binning.bins.finest
    memset(counts, 0, column.n_ranks * sizeof(u32))
    for i in range(column.length):
        counts[rank_at(&column, i)] += 1
        examples[rank_at(&column, i)] = i
    cdef Grain ranks = Grain(column.n_ranks, NULL, examples, NULL)
    merge_bins(&column, ranks, n_bins, counts, groups, binned.grains)
    for i in range(column.length):
        binned.codes[i] = groups[rank_at(&column, i)]
    binned.common = 0
    for i in range(binned.grains[0].count):
        binned.grains[0].of_code[i] = i
        binned.common = i if counts[i] > counts[binned.common] else binned.common
    if counts[binned.common] < 0.8 * column.length:
        binned.common = -1
    add_grains(&column, binned, n_bins, counts, groups)
    return OK


cdef void add_grains(
    const Column* column, Binned* binned, intp n_bins, u32* counts, u32* groups
) noexcept nogil:
    cdef Grain* grains = binned.grains
    cdef intp i, k
    for k in range(1, N_GRAINS):
        if binned.common < 0:
            n_bins = max(n_bins // 4, <intp>FEWEST_BINS)
        merge_bins(column, grains[k - 1], n_bins, counts, groups, &grains[k])
        for i in range(grains[0].count):
            grains[k].of_code[i] = groups[grains[k - 1].of_code[i]]


cdef void merge_bins(
    const Column* column, Grain fine, intp n_bins, u32* counts, u32* groups, Grain* coarse
) noexcept nogil:
    """Merge bins, or single ranks, into at most `n_bins`. Update `counts`, and fill in `groups`.

    A cut near either end gains the most from a few rows, so bins shrink there, as the steps of a
    cosine do. That makes the bounds of all bins about equally tight.
    """
    cdef bint apart = column.categorical or fine.count <= n_bins
    cdef intp b, size, step = 0, count = 0
    cdef double before = 0, edge = -1
    for b in range(fine.count):
        size = counts[b]
        if apart or before + size / 2.0 > edge or (b == 1 and column.has_missing):
            coarse.starts[count] = fine.starts[b] if fine.starts != NULL else b
            coarse.examples[count], counts[count] = fine.examples[b], 0
            count += 1
            while before + size / 2.0 > edge and not apart:
                step += 1
                edge = column.length * (1 - cos(M_PI * step / (n_bins - 1))) / 2
        before += size
        counts[count - 1] += size
        groups[b] = count - 1
    coarse.count = count
    coarse.starts[count] = column.n_ranks


cdef Status list_rows(void* context, intp task, int thread) noexcept nogil:
    """Fill in the lists or, if there is no room for them yet, count their cells."""
    cdef Binning* binning = <Binning*>context
    cdef Bins bins = binning.bins[0]
    cdef Binned column
    cdef i64 ends[ROWS]
    cdef intp i, j, first = task * ROWS, n = min(<intp>ROWS, binning.table.n_rows - first)
    for i in range(n if bins.lists != NULL else 0):
        ends[i] = bins.list_starts[first + i]
    for j in range(bins.n_columns):
        column = bins.columns[j]
        for i in range(n if column.common >= 0 else 0):
            if bins.lists == NULL:
                bins.list_starts[first + i + 1] += column.codes[first + i] != column.common
            elif column.codes[first + i] != column.common:
                bins.lists[ends[i]] = column.first + column.codes[first + i]
                ends[i] += 1
    return OK
