from ..common.types cimport intp, u32
from ..splitter.worker cimport Worker
from .histograms cimport Histogram


cdef intp refine_bins(
    Worker* worker, const Histogram* histogram, intp feature, u32 min_key, bint list_each_row,
    bint parallel,
) noexcept nogil
