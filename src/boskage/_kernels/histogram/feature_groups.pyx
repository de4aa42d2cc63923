"""Divide binned columns into groups for the threads, with the codes of each row side by side."""

import numpy as np

from ..common.memory cimport Arena, address_of
from ..common.paths cimport LISTED_COLUMNS, note_path
from ..common.threads cimport ThreadPool
from ..common.types cimport i64, intp, u16, u32
from ..data.columns cimport Columns
from .binning cimport MAX_BINS, MAX_CODES, N_RESOLUTIONS, BinnedColumn, Binning, make_bins

from .bundles import find_bundles

cdef enum:
    MAX_PATTERNS = 512
    ROWS_PER_PATTERN = 200  # at least, as every node pays for every pattern

# A sparse group lists the cells of each row. Its costs for a row, where a dense bundle costs 1: to
# look up the list, to add to a cell, and to have a column.
cdef double LIST_COST = 3, CELL_COST = 2, COLUMN_COST = 0.02
# A bundle must save this well to be stored sparsely, as the lists' branches are hard to predict.
cdef double MAX_SPARSE_COST = 0.5


def bin_table(Columns columns, ThreadPool threads, intp n_threads):
    """For trees grown by `n_threads` threads each. None if histograms do not suit the table."""
    if columns.table.row_starts != NULL or columns.table.most_levels + 2 > MAX_CODES:
        return None
    return BinnedTable(columns, threads, n_threads)


cdef class BinnedTable:
    def __init__(self, Columns columns, ThreadPool threads, intp n_threads):
        cdef intp n_rows = columns.table.n_rows, n_columns = columns.table.n_columns
        self.arena, self.arrays = Arena(), []
        self.codes = np.empty((n_columns, n_rows), np.uint16)
        make_bins(&self.bins, self.arena, &columns.table, threads, <u16*>address_of(self.codes))
        self.layout.groups = <Group*>self.arena.take(n_columns, sizeof(Group))
        self.layout.n_threads = n_threads
        counts = np.array([self.bins.columns[j].binnings[0].count for j in range(n_columns)])
        bundles = find_bundles(self.codes, counts, min(n_rows // ROWS_PER_PATTERN, MAX_PATTERNS))
        buffer = np.empty(len(bundles) * n_rows, np.uint16)  # in one block, to get large pages
        self.arrays.append(buffer)
        for thread, own, is_sparse in self.assign_groups(bundles):
            size = 0 if is_sparse else len(own) * n_rows
            self.add_group(thread, own, None if is_sparse else buffer[:size].reshape(n_rows, -1))
            buffer = buffer[size:]
        self.map_cells()

    cdef list assign_groups(self, list bundles):
        """Each group's thread, its bundles, and whether it is sparse. Threads get equal work."""
        cdef intp max_bundles = min(
            <intp>GROUP_BUNDLES, MAX_CODES // max(self.bins.max_bins + 1, MAX_BINS)
        )
        densities = np.array([self.bins.columns[j].density for j in range(self.bins.n_columns)])
        by_column = CELL_COST * densities + COLUMN_COST
        costs = np.array([by_column[bundle.features].sum() for bundle in bundles])
        is_sparse = costs < MAX_SPARSE_COST
        if (1 - costs[is_sparse]).sum() < LIST_COST:
            is_sparse[:] = False
        order = is_sparse.argsort(kind="stable")
        costs = np.where(is_sparse, costs + LIST_COST / max(is_sparse.sum(), 1), 1)[order]
        assigned = ((costs.cumsum() - costs / 2) * self.layout.n_threads / costs.sum()).astype(int)
        groups = []
        for thread in range(self.layout.n_threads):
            own = order[assigned == thread]
            dense, sparse = own[~is_sparse[own]], own[is_sparse[own]]
            n_groups = max((len(dense) + max_bundles - 1) // max_bundles, 1)
            for part in np.array_split(dense, n_groups):
                groups.append((thread, [bundles[i] for i in part], False))
            groups.append((thread, [bundles[i] for i in sparse], True))
        return [group for group in groups if group[1]]

    cdef int add_group(self, intp thread, list bundles, buffer) except -1:
        """Without a `buffer` for its codes, the group is sparse."""
        cdef Group* group = &self.layout.groups[self.layout.n_groups]
        cdef BinnedColumn* column
        cdef intp n_cells = 0
        features = [feature for bundle in bundles for feature in bundle.features]
        group.features, group.n_features = <const u32*>self.keep(features, "u4"), len(features)
        group.first, group.thread = self.layout.n_cells, thread
        for feature in features:
            column = &self.bins.columns[<intp>feature]
            column.first, column.offset = group.first + n_cells, n_cells
            n_cells += column.binnings[0].count + 1
        group.first_pattern, tables = n_cells, []
        if buffer is None:
            note_path(LISTED_COLUMNS)
            tables = [(features, self.codes[features].T)]
        else:
            group.codes, group.n_bundles = <const u16*>address_of(buffer), len(bundles)
            for place, bundle in enumerate(bundles):
                offset = self.bins.columns[<intp>bundle.features[0]].offset
                if bundle.is_shared:
                    offset, n_cells = n_cells, n_cells + len(bundle.patterns)
                    tables.append((bundle.features, bundle.patterns))
                np.add(bundle.codes, offset, out=buffer[:, place])
        group.n_patterns = n_cells - group.first_pattern
        self.layout.n_groups += 1
        self.layout.n_cells += n_cells
        self.layout.max_cells = max(self.layout.max_cells, n_cells)
        return self.list_cells(group, tables) if tables else 0

    cdef int list_cells(self, Group* group, list tables) except -1:
        """List the cells of each table's codes[item, feature]. Its columns keep one resolution."""
        cdef BinnedColumn* column
        cdef intp k
        lengths, lists = [[0]], []
        for features, codes in tables:
            commons, offsets = np.empty((2, len(features)), np.int32)
            for place, feature in enumerate(features):
                column = &self.bins.columns[<intp>feature]
                commons[place], offsets[place] = column.common, column.offset
                column.skips_common = True
                for k in range(N_RESOLUTIONS):
                    column.binnings[k] = column.binnings[0]
            items, places = np.nonzero(codes != commons)
            lengths.append(np.bincount(items, minlength=len(codes)))
            lists.append(codes[items, places] + offsets[places])
        group.list_starts = <const i64*>self.keep(np.concatenate(lengths).cumsum(), "i8")
        group.lists = <const u32*>self.keep(np.concatenate(lists), "u4")
        return 0

    cdef int map_cells(self) except -1:
        """A sparse group may have more cells than 16 bits count, but its maps are never read."""
        cdef const BinnedColumn* column
        cdef Group group
        cdef Binning binning
        cdef u16* cells
        cdef intp k, j, b, code
        for k in range(N_RESOLUTIONS):
            self.layout.cells_of[k] = <u16*>self.arena.take(self.layout.n_cells, sizeof(u16))
            for group in self.layout.groups[: self.layout.n_groups]:
                for code in range(group.first_pattern, group.first_pattern + group.n_patterns):
                    self.layout.cells_of[k][group.first + code] = code
            for j in range(self.bins.n_columns):
                column, binning = &self.bins.columns[j], self.bins.columns[j].binnings[k]
                cells = self.layout.cells_of[k] + column.first
                for b in range(binning.count):
                    for code in range(binning.first_codes[b], binning.first_codes[b + 1]):
                        cells[code] = column.offset + b
                cells[column.binnings[0].count] = column.offset + binning.count
        return 0

    cdef const void* keep(self, array, dtype) except? NULL:
        self.arrays.append(np.asarray(array, dtype))
        return address_of(self.arrays[len(self.arrays) - 1])
