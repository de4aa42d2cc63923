from ..common.types cimport intp, u32
from ..criteria.criterion cimport Buckets, NodeView

cdef enum:
    MAX_BUCKETS = 4096
    MAX_CELLS = 1 << 16


cdef void fill_buckets(
    const NodeView* view, const u32* keys, u32 low, int shift, const Buckets* buckets,
    double* left_rows
) noexcept nogil


cdef inline u32 bucket_of(u32 key, u32 low, int shift) noexcept nogil:
    """The lowest key has bucket 0 to itself. Bucket b ends at the key low + (b << shift)."""
    return (key - low + (1U << shift) - 1) >> shift


cdef inline intp bucket_stride(intp count) noexcept nogil:
    return (count + 19) & ~7


cdef inline intp bucket_rows(const NodeView* view) noexcept nogil:
    """An upper limit on the rows of cells, or of sums, that the view's responses take."""
    return view.n_labels + 2 * view.n_responses


cdef inline intp rows_of(const NodeView* view, intp response) noexcept nogil:
    return view.responses[response].n_labels + 2
