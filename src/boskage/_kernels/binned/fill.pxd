from ..common.types cimport intp, u32, u64
from .table cimport Segment


cdef void accumulate(
    const Segment* segments, intp n_segments, const u64* terms, const u32* rows, intp start,
    intp end, u64* cells,
) noexcept nogil
cdef void add_cells(const Segment* segment, const u64* partial, u64* cells) noexcept nogil
cdef void cumulate(const Segment* segment, u64* cells, u64* sibling) noexcept nogil
