"""The binned table, laid out so that filling a histogram skips the bins that most rows share."""

from ..common.memory cimport Arena, address_of, zeros
from ..common.threads cimport ThreadPool
from ..common.types cimport OK, Status, i64, intp, u8, u32
from ..data.columns cimport Column, Columns, value_at
from .bin_edges cimport MAX_BINS
from .features cimport Feature, bin_by_rank
from .sampled_bins cimport bin_by_sample

cdef enum:
    BLOCK_ROWS = 2048
    LISTED_CELLS = 1 << 15  # in a listed segment, which then fits in the second cache
    # Beyond so many, segments lie side by side, so that a row comes from memory in one piece.
    CACHED_CODES = 1 << 24
    # In units of one dense feature's cost: of a listed cell, and of starting on a row's list.
    CELL_COST = 2
    LIST_COST = 10

ctypedef struct Filling:
    Segment* segments
    intp n_segments
    const Column* columns
    intp n_rows


cdef class BinnedFeatures:
    """A table in at most `max_bins` bins a column, and one more for missing values.

    Features that cannot set `min_leaf` rows apart are left out. `n_threads` will share a tree.
    """

    def __init__(
        self, Columns columns, weights, intp max_bins, intp min_leaf, ThreadPool threads,
        intp n_threads,
    ):
        cdef intp j, n = columns.table.n_columns
        cdef Arena scratch = Arena(), edges = Arena(1 << 16)
        cdef Feature* features = <Feature*>scratch.take(n, sizeof(Feature))
        cdef const Column* column
        self.columns, self.arena, self.n_rows, self.n_columns = (
            columns, edges, columns.table.n_rows, n
        )
        self.column_codes = [None] * n
        for j in range(n):
            column = &columns.table.columns[j]
            features[j].column, features[j].stride = j, 1
            features[j].rows, features[j].n_stored = column.rows, column.length - 1
            features[j].edges = <double*>edges.take(
                min(column.length + 1, MAX_BINS), sizeof(double)
            )
            if not column.categorical or column.n_ranks <= MAX_BINS:
                self.column_codes[j] = zeros(column.length, True)
                features[j].codes = <u8*>address_of(self.column_codes[j])
        self.bin(features, weights, max_bins, threads)

        dense, listed = sort_features(features, n, self.n_rows, min_leaf)
        self.n_features = len(dense) + len(listed)
        self.features = <Feature*>self.arena.take(self.n_features, sizeof(Feature))
        self.segments = <Segment*>self.arena.take(self.n_features, sizeof(Segment))
        for j, original in enumerate(dense + listed):
            self.features[j] = features[<intp>original]
            self.most_bins = max(self.most_bins, self.features[j].n_bins)
        self.add_dense(len(dense), n_threads)
        self.add_listed(len(dense), n_threads)
        cdef Filling filling = Filling(
            self.segments, self.n_segments, columns.table.columns, self.n_rows
        )
        threads.finish(fill_segment, &filling, self.n_segments)
        if columns.table.row_starts == NULL:
            threads.finish(copy_rows, &filling, (self.n_rows - 1) // BLOCK_ROWS + 1)

    cdef int bin(self, Feature* features, weights, intp max_bins, ThreadPool threads) except -1:
        """Choose the bins, and fill in the codes. `GivenBinsFeatures` has its bins already."""
        others = bin_by_sample(self.columns, weights, max_bins, threads, features)
        return bin_by_rank(self.columns, others, weights, max_bins, threads, features)

    cdef Segment* add_segment(self, intp first, intp end) noexcept:
        cdef Segment* segment = &self.segments[self.n_segments]
        cdef intp j
        segment.features, segment.n_features = self.features + first, end - first
        segment.first_cell = self.n_cells
        for j in range(first, end):
            self.features[j].segment = self.n_segments
        self.n_segments += 1
        return segment

    cdef int add_dense(self, intp n, intp n_threads) except -1:
        cdef intp i, j, count = (n + MAX_WIDTH - 1) // MAX_WIDTH
        cdef intp pitch = 0, n_together = 4 if n * self.n_rows > CACHED_CODES else 1
        cdef Segment* segment
        cdef u8* codes = NULL
        if count > 1 and n == self.n_features:  # the same number for each thread
            count = min(count + (n_threads - count % n_threads) % n_threads, max(n // 4, count))
        for i in range(count):
            segment = self.add_segment(n * i // count, n * (i + 1) // count)
            if i % n_together == 0:
                pitch = n * min(i + n_together, count) // count - n * i // count
                pitch = pitch if pitch <= MAX_WIDTH else (pitch + 15) & -16
                codes = <u8*>self.arena.take(self.n_rows, pitch)
            segment.codes, segment.pitch = codes, pitch
            codes += segment.n_features
            segment.n_cells = segment.n_features * DENSE_PITCH
            for j in range(segment.n_features):
                segment.features[j].first_cell = self.n_cells + j * DENSE_PITCH
            self.n_cells += segment.n_cells
        self.cells_per_row += n
        return 0

    cdef int add_listed(self, intp first, intp n_threads) except -1:
        cdef intp j, end, n_stored, n_cells = 0
        cdef Segment* segment
        for j in range(first, self.n_features):
            n_cells += self.features[j].n_bins
            self.cells_per_row += <double>self.features[j].n_uncommon / self.n_rows
        # A list for each row in each segment must not outgrow the stored values.
        cdef intp count = min(n_cells // LISTED_CELLS + 1, <intp>self.cells_per_row // 2 + 1)
        if count > 1 or (first == 0 and self.cells_per_row > LIST_COST):
            count += (n_threads - count % n_threads) % n_threads
        while first < self.n_features:
            end, n_stored, j = first, 0, 1  # a first cell of zero starts the running sums
            while end < self.n_features and j <= n_cells // count + 1:
                self.features[end].first_cell = self.n_cells + j
                j += self.features[end].n_bins
                n_stored += self.features[end].n_uncommon
                if self.features[end].codes == NULL:
                    self.features[end].wide_codes = <u32*>self.arena.take(self.n_rows, sizeof(u32))
                end += 1
            segment = self.add_segment(first, end)
            segment.row_starts = <i64*>self.arena.take(self.n_rows + 2, sizeof(i64))
            segment.cells = <u32*>self.arena.take(n_stored, sizeof(u32))
            segment.n_cells = j
            self.n_cells += j
            first = end
        if self.n_cells >> 32:
            raise ValueError("The columns have more than 4 billion bins and levels in all.")
        return 0


cdef tuple sort_features(const Feature* features, intp n, intp n_rows, intp min_leaf):
    """The columns to store densely, and those to list."""
    cdef double cost, saving = -LIST_COST
    cdef intp j
    dense, listed = [], []
    for j in range(n):
        cost = CELL_COST * <double>features[j].n_uncommon / n_rows
        if features[j].codes == NULL:
            listed.append(j)
            saving += LIST_COST
        elif features[j].n_uncommon >= min_leaf and features[j].n_bins > 1:
            (listed if cost < 1 else dense).append(j)
            saving += max(1 - cost, 0)
    return (dense, listed) if saving >= 0 else (sorted(dense + listed), [])


cdef Status fill_segment(void* context, intp task, int thread) noexcept nogil:
    cdef const Filling* filling = <Filling*>context
    cdef Segment* segment = &filling.segments[task]
    cdef const Column* columns = filling.columns
    cdef intp j, n_rows = filling.n_rows
    if not is_listed(segment):
        for j in range(segment.n_features if columns.rows != NULL else 0):
            spread_stored(segment, j, n_rows)
        return OK
    for j in range(segment.n_features):
        list_cells(segment, j, &columns[segment.features[j].column], True)
    for j in range(n_rows):
        segment.row_starts[j + 2] += segment.row_starts[j + 1]
    for j in range(segment.n_features):
        list_cells(segment, j, &columns[segment.features[j].column], False)
    return OK


cdef void spread_stored(Segment* segment, intp j, intp n_rows) noexcept nogil:
    """A column of a sparse table. It is then read from the segment."""
    cdef Feature* feature = &segment.features[j]
    cdef u8* target = segment.codes + j
    cdef intp i, pitch = segment.pitch
    for i in range(n_rows):
        target[i * pitch] = feature.common_bin
    for i in range(feature.n_stored):
        target[feature.rows[i] * pitch] = feature.codes[i]
    feature.codes, feature.stride, feature.rows = target, pitch, NULL


cdef Status copy_rows(void* context, intp block, int thread) noexcept nogil:
    """The columns of a dense table. They keep their own codes, by which rows are partitioned."""
    cdef Filling filling = (<Filling*>context)[0]
    cdef Segment segment
    cdef const u8* source
    cdef intp i, j, row, end = min((block + 1) * BLOCK_ROWS, filling.n_rows)
    for i in range(filling.n_segments):
        segment = filling.segments[i]
        for j in range(0 if is_listed(&filling.segments[i]) else segment.n_features):
            source = segment.features[j].codes
            for row in range(block * BLOCK_ROWS, end):
                segment.codes[row * segment.pitch + j] = source[row]
    return OK


cdef inline void list_cells(
    Segment* segment, intp j, const Column* column, bint counting
) noexcept nogil:
    """A counting sort by row: count each row's cells two places on, then fill from one place on."""
    cdef Feature feature = segment.features[j]
    cdef i64* starts = segment.row_starts
    cdef intp i, row, b
    cdef double code
    for i in range(column.length):
        if feature.codes != NULL:
            b = feature.codes[i]
        else:
            code = value_at(column, i)
            feature.wide_codes[i] = b = <intp>code + 1 if code >= 0 else 0
        if b != feature.common_bin:
            row = i if column.rows == NULL else column.rows[i]
            if not counting:
                segment.cells[starts[row + 1]] = feature.first_cell + b
            starts[row + 1 + counting] += 1
