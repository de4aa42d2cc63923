"""Share binned columns among the threads, and lay out their codes so that a row's lie together."""

import numpy as np

from ..common.memory cimport Arena, address_of
from ..common.paths cimport LISTED_COLUMNS, note_path
from ..common.threads cimport ThreadPool
from ..common.types cimport i64, intp, u16, u32
from ..data.columns cimport Columns
from .binning cimport MAX_BINS, MAX_CODES, N_RESOLUTIONS, Binned, Binning, make_bins

from ..data.bundles import find_bundles

cdef enum:
    MOST_PATTERNS = 512
    ROWS_PER_PATTERN = 200  # at least, as every node pays for every pattern

# What lists cost, beside 1 for a bundle: to look up a row's, to add a cell, and to have a column.
cdef double LIST_COST = 3, CELL_COST = 2, COLUMN_COST = 0.02


def bin_table(Columns columns, ThreadPool threads, intp n_owners):
    """For teams of `n_owners` threads. None for a table that histograms do not suit."""
    if columns.table.row_starts != NULL or columns.table.most_levels + 2 > MAX_CODES:
        return None
    return BinnedTable(columns, threads, n_owners)


cdef class BinnedTable:
    def __init__(self, Columns columns, ThreadPool threads, intp n_owners):
        cdef intp n_rows = columns.table.n_rows, n_columns = columns.table.n_columns
        self.arena, self.arrays = Arena(), []
        self.codes = np.empty((n_columns, n_rows), np.uint16)
        make_bins(&self.bins, self.arena, &columns.table, threads, <u16*>address_of(self.codes))
        self.layout.groups = <Group*>self.arena.take(n_columns, sizeof(Group))
        self.layout.n_owners = n_owners
        counts = np.array([self.bins.columns[j].binnings[0].count for j in range(n_columns)])
        bundles = find_bundles(self.codes, counts, min(n_rows // ROWS_PER_PATTERN, MOST_PATTERNS))
        room = np.empty(len(bundles) * n_rows, np.uint16)  # in one block, to get large pages
        self.arrays.append(room)
        for owner, own, listed in self.share_out(bundles):
            size = 0 if listed else len(own) * n_rows
            self.add_group(owner, own, None if listed else room[:size].reshape(n_rows, -1))
            room = room[size:]
        self.map_cells()

    cdef list share_out(self, list bundles):
        """Each group's owner, its bundles, and whether they are listed. Owners get equal work."""
        cdef intp most = min(<intp>GROUP_BUNDLES, MAX_CODES // max(self.bins.most_bins + 1, MAX_BINS))
        rarities = np.array([self.bins.columns[j].rarity for j in range(self.bins.n_columns)])
        by_column = CELL_COST * rarities + COLUMN_COST
        costs = np.array([by_column[bundle.features].sum() for bundle in bundles])
        listed = costs < 0.5  # they must save well, as their branches are hard to predict
        if (1 - costs[listed]).sum() < LIST_COST:
            listed[:] = False
        order = listed.argsort(kind="stable")
        costs = np.where(listed, costs + LIST_COST / max(listed.sum(), 1), 1)[order]
        owners = ((costs.cumsum() - costs / 2) * self.layout.n_owners / costs.sum()).astype(int)
        groups = []
        for owner in range(self.layout.n_owners):
            own = order[owners == owner]
            dense, thin = own[~listed[own]], own[listed[own]]
            for part in np.array_split(dense, max((len(dense) + most - 1) // most, 1)):
                groups.append((owner, [bundles[i] for i in part], False))
            groups.append((owner, [bundles[i] for i in thin], True))
        return [group for group in groups if group[1]]

    cdef int add_group(self, intp owner, list bundles, room) except -1:
        """Without `room` for its codes, the group is listed."""
        cdef Group* group = &self.layout.groups[self.layout.n_groups]
        cdef Binned* column
        cdef intp n_cells = 0
        features = [feature for bundle in bundles for feature in bundle.features]
        group.features, group.n_features = <const u32*>self.keep(features, "u4"), len(features)
        group.first, group.owner = self.layout.n_cells, owner
        for feature in features:
            column = &self.bins.columns[<intp>feature]
            column.first, column.offset = group.first + n_cells, n_cells
            n_cells += column.binnings[0].count + 1
        group.first_pattern, tables = n_cells, []
        if room is None:
            note_path(LISTED_COLUMNS)
            tables = [(features, self.codes[features].T)]
        else:
            group.codes, group.n_bundles = <const u16*>address_of(room), len(bundles)
            for place, bundle in enumerate(bundles):
                offset = self.bins.columns[<intp>bundle.features[0]].offset
                if bundle.is_shared:
                    offset, n_cells = n_cells, n_cells + len(bundle.patterns)
                    tables.append((bundle.features, bundle.patterns))
                np.add(bundle.codes, offset, out=room[:, place])
        group.n_patterns = n_cells - group.first_pattern
        self.layout.n_groups += 1
        self.layout.n_cells += n_cells
        self.layout.most_cells = max(self.layout.most_cells, n_cells)
        return self.list_cells(group, tables) if tables else 0

    cdef int list_cells(self, Group* group, list tables) except -1:
        """List the cells of each table's codes[item, feature]. Those columns keep one resolution."""
        cdef Binned* column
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
        """A listed group may have more cells than 16 bits count, but its maps are never read."""
        cdef const Binned* column
        cdef Group group
        cdef Binning resolution
        cdef u16* cells
        cdef intp k, j, b, code
        for k in range(N_RESOLUTIONS):
            self.layout.cells_of[k] = <u16*>self.arena.take(self.layout.n_cells, sizeof(u16))
            for group in self.layout.groups[: self.layout.n_groups]:
                for code in range(group.first_pattern, group.first_pattern + group.n_patterns):
                    self.layout.cells_of[k][group.first + code] = code
            for j in range(self.bins.n_columns):
                column, resolution = &self.bins.columns[j], self.bins.columns[j].binnings[k]
                cells = self.layout.cells_of[k] + column.first
                for b in range(resolution.count):
                    for code in range(resolution.first_codes[b], resolution.first_codes[b + 1]):
                        cells[code] = column.offset + b
                cells[column.binnings[0].count] = column.offset + resolution.count
        return 0

    cdef const void* keep(self, array, dtype) except? NULL:
        self.arrays.append(np.asarray(array, dtype))
        return address_of(self.arrays[len(self.arrays) - 1])
