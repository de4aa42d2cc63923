"""Fill a histogram from rows, and turn it into running sums."""

from libc.string cimport memset

from ..common.types cimport i64, intp, prefetch, u8, u32, u64, vectorised
from .table cimport DENSE_PITCH, Segment, is_listed

cdef enum:
    BLOCK_ROWS = 2048  # whose terms are gathered once for all segments
    AHEAD = 24  # rows, by which memory is asked for


cdef void accumulate(
    const Segment* segments, intp n_segments, const u64* terms, const u32* rows, intp start,
    intp end, u64* cells,
) noexcept nogil:
    """Make these segments' cells the sums of rows[start:end] or, without `rows`, of that range."""
    cdef u64 gathered[BLOCK_ROWS]
    cdef intp i, n
    for i in range(n_segments):
        clear(&segments[i], cells)
    while start < end:
        n = min(end - start, <intp>BLOCK_ROWS)
        for i in range(n if rows != NULL else 0):
            gathered[i] = terms[rows[start + i]]
        for i in range(n_segments):
            if rows == NULL:
                add_rows(&segments[i], terms + start, NULL, start, n, cells)
            else:
                add_rows(&segments[i], gathered, rows + start, 0, n, cells)
        start += n


cdef inline void clear(const Segment* segment, u64* cells) noexcept nogil:
    cdef intp j
    if is_listed(segment):
        memset(cells + segment.first_cell, 0, segment.n_cells * sizeof(u64))
        return
    for j in range(segment.n_features):
        memset(cells + segment.features[j].first_cell, 0, segment.features[j].n_bins * sizeof(u64))


cdef vectorised add_rows(
    const Segment* segment, const u64* terms, const u32* rows, intp first, intp n, u64* cells
) noexcept nogil:
    """Each width gets a loop of its own, without a test inside."""
    cdef intp width = segment.n_features, pitch = segment.pitch
    if is_listed(segment):
        add_listed(segment, terms, rows, first, n, cells)
        return
    cdef const u8* codes = segment.codes + first * pitch
    cells += segment.first_cell
    if width == 8:
        add_dense(codes, pitch, 8, terms, rows, n, cells)
    elif width == 7:
        add_dense(codes, pitch, 7, terms, rows, n, cells)
    elif width == 6:
        add_dense(codes, pitch, 6, terms, rows, n, cells)
    elif width == 5:
        add_dense(codes, pitch, 5, terms, rows, n, cells)
    elif width == 4:
        add_dense(codes, pitch, 4, terms, rows, n, cells)
    else:
        add_dense(codes, pitch, width, terms, rows, n, cells)


cdef inline void add_dense(
    const u8* codes, intp pitch, intp width, const u64* terms, const u32* rows, intp n, u64* cells
) noexcept nogil:
    cdef intp i
    if rows == NULL:
        for i in range(n):
            add_row(codes + i * pitch, width, terms[i], cells)
    else:
        for i in range(n):
            prefetch(codes + rows[i + AHEAD] * pitch)
            add_row(codes + rows[i] * pitch, width, terms[i], cells)


cdef inline void add_row(const u8* codes, intp width, u64 term, u64* cells) noexcept nogil:
    cdef intp j
    # In two halves, since longer loops are not unrolled.
    for j in range(min(width, 4)):
        (cells + j * DENSE_PITCH)[codes[j]] += term
    for j in range(4, width):
        (cells + j * DENSE_PITCH)[codes[j]] += term


cdef inline void add_listed(
    const Segment* segment, const u64* terms, const u32* rows, intp first, intp n, u64* cells
) noexcept nogil:
    cdef const i64* starts = segment.row_starts
    cdef const u32* listed = segment.cells
    cdef intp i, at, row
    cdef u64 term
    for i in range(n):
        row, term = first + i, terms[i]
        if rows != NULL:
            row = rows[i]
            prefetch(starts + rows[i + AHEAD])
            prefetch(listed + starts[rows[i + AHEAD // 3]])
            prefetch(listed + starts[rows[i + AHEAD // 3] + 1] - 1)
        for at in range(starts[row], starts[row + 1]):
            cells[listed[at]] += term


cdef void add_cells(const Segment* segment, const u64* partial, u64* cells) noexcept nogil:
    cdef intp j, first
    for j in range(segment.n_features):
        first = segment.features[j].first_cell
        add_arrays(partial + first, segment.features[j].n_bins, cells + first)


cdef inline void add_arrays(const u64* source, intp n, u64* target) noexcept nogil:
    cdef intp i
    for i in range(n):
        target[i] += source[i]


cdef void cumulate(const Segment* segment, u64* cells, u64* sibling) noexcept nogil:
    """Make running sums, and subtract them from those of the parent, which become its sibling's.

    A dense feature's sums start from zero. Listed ones run on, from one feature to the next.
    """
    cdef intp j
    if is_listed(segment):
        cumulate_range(cells, sibling, segment.first_cell, segment.n_cells)
        return
    for j in range(segment.n_features):
        cumulate_range(cells, sibling, segment.features[j].first_cell, segment.features[j].n_bins)


cdef vectorised cumulate_range(u64* cells, u64* sibling, intp first, intp n) noexcept nogil:
    cdef u64 cell, both, total = 0
    cdef intp i
    for i in range(first, first + n - 1, 2):  # two cells for each addition to the total
        cell, both = cells[i], cells[i] + cells[i + 1]
        cells[i], total = total + cell, total + both
        cells[i + 1] = total
    cells[first + n - 1] += total * (n & 1)
    for i in range(first, first + n if sibling != NULL else 0):
        sibling[i] -= cells[i]
