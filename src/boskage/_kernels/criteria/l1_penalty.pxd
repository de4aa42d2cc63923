from ..common.types cimport intp
from .criterion cimport Response, Sample


cdef void describe_with_l1(Response*, const Sample* samples, intp n, double l2) noexcept nogil
