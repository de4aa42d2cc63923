from ..common.types cimport intp
from .criterion cimport Response, Sample, Scorer

cdef Scorer SQUARED

cdef void describe_squared(Response*, const Sample* samples, intp n, double l2) noexcept nogil
