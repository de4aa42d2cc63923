from ..common.threads cimport ThreadPool
from ..common.types cimport intp
from ..data.columns cimport Columns
from .features cimport Feature


cdef list bin_by_sample(
    Columns columns, weights, intp max_bins, ThreadPool threads, Feature* features
)
