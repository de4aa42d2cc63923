"""The training table as the kernels see it: a description of each column's memory."""

import numpy as np

from ..common.memory cimport Arena, address_of
from ..common.types cimport CACHE_LINE, i64, intp, u8, u32

STORAGES = {np.dtype("f8"): FLOAT64, np.dtype("f4"): FLOAT32, np.dtype("u1"): UINT8}

cdef enum:
    UNRANKED = -1


cdef class Columns:
    """Columns that borrow the caller's arrays, which must be aligned and of a type in STORAGES."""

    def __cinit__(self, intp n_rows, intp n_columns):
        cdef Arena arena = Arena()
        self.arena = arena
        self.table.columns = <Column*>arena.take(n_columns, sizeof(Column))
        self.table.n_rows = n_rows
        self.table.n_columns = n_columns

    @staticmethod
    def dense(blocks, n_levels):
        """From 2-d arrays side by side. Where `n_levels` is positive, values are level codes."""
        cdef Columns self = Columns(len(blocks[0]), len(n_levels))
        cdef Column* column = self.table.columns
        cdef Column first = column[0]
        cdef intp j, step
        self.owners = blocks
        self.table.most_levels = max(n_levels)
        for block in blocks:
            first.data = <const char*>address_of(block)
            first.stride, step = block.strides
            first.storage = STORAGES[block.dtype]
            first.length = self.table.n_rows
            for j in range(block.shape[1]):
                column[0] = first
                column.data += j * step
                column += 1
        for j in np.flatnonzero(n_levels):
            self.table.columns[j].categorical = True
            self.table.columns[j].n_ranks = n_levels[j] + 1
        return self

    @staticmethod
    def sparse(csr):
        """From a CSR matrix without duplicate entries."""
        cdef Columns self = Columns(*csr.shape)
        csc = csr.tocsc()
        data = np.insert(csc.data, csc.indptr[1:], 0)
        rows = np.insert(csc.indices.astype(np.uint32), csc.indptr[1:], csr.shape[0])
        row_starts, row_columns = csr.indptr.astype(np.int64), csr.indices.astype(np.uint32)
        self.owners = data, rows, row_starts, row_columns
        self.table.row_starts = <const i64*>address_of(row_starts)
        self.table.row_columns = <const u32*>address_of(row_columns)

        cdef const i64[::1] lengths = np.diff(csc.indptr).astype(np.int64) + 1
        cdef Column column = self.table.columns[0]
        cdef intp j
        column.data = <const char*>address_of(data)
        column.rows = <const u32*>address_of(rows)
        column.stride = data.itemsize
        column.storage = STORAGES[data.dtype]
        for j in range(self.table.n_columns):
            column.length = lengths[j]
            self.table.columns[j] = column
            column.data += column.length * column.stride
            column.rows += column.length
        return self

    def export_ranks(self):
        """The bytes that hold the ranks, and a row for each column that says how to read them."""
        layout = np.full((self.table.n_columns, 5), UNRANKED, np.int64)
        cdef const char* rank_bytes = <const char*>address_of(self.rank_bytes)
        cdef Column column
        cdef intp j, at, start = len(self.rank_bytes), end = 0
        for j in range(self.table.n_columns):
            column = self.table.columns[j]
            if column.ranks != NULL:
                at = column.ranks - rank_bytes
                layout[j] = at, column.rank_stride, column.shift, column.n_ranks, column.has_missing
                start = min(start, at)
                end = max(end, at + (column.length - 1) * column.rank_stride + 4)
        layout[layout[:, 0] != UNRANKED, 0] -= start
        return self.rank_bytes[start:end], layout

    def import_ranks(self, const u8[::1] ranks, const i64[:, ::1] layout):
        """Take what `export_ranks` gave for the same table, instead of ranking it again."""
        self.rank_bytes = np.empty(len(ranks) + 2 * CACHE_LINE, np.uint8)
        cdef char* rank_bytes = <char*>address_of(self.rank_bytes)
        cdef intp j, start = -<size_t>rank_bytes & (CACHE_LINE - 1)
        cdef Column* column
        self.rank_bytes[start : start + len(ranks)] = ranks
        for j in range(self.table.n_columns):
            if layout[j, 0] != UNRANKED:
                column = &self.table.columns[j]
                column.ranks = rank_bytes + start + layout[j, 0]
                column.rank_stride, column.shift = layout[j, 1], layout[j, 2]
                column.n_ranks, column.has_missing = layout[j, 3], layout[j, 4]
                column.mask = mask_for(column.n_ranks)
