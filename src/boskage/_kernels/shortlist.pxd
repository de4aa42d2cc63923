from .base cimport intp, u32
from .histogram cimport Histogram
from .worker cimport Worker


cdef intp make_shortlist(
    Worker* worker, const Histogram* histogram, intp feature, u32 least, bint open_bins,
    bint with_team,
) noexcept nogil
