from ..common.types cimport intp
from .criterion cimport Response, Sample

cdef void describe_log_rank(
    Response* response, const Sample* samples, intp n, double l2
) noexcept nogil
