from ..common.threads cimport ThreadPool
from ..common.types cimport intp, u8, u32
from ..data.columns cimport Columns

ctypedef struct Feature:
    intp column
    intp n_bins
    bint categorical  # then a level's bin is its code + 1
    bint has_missing  # then they are in bin 0
    double* edges  # the threshold after each bin of numbers
    # So many cuts, at either end, set apart less than an ordinary bin's weight.
    intp n_low_cuts
    intp n_high_cuts
    # The bin of each of the column's values, `stride` apart. NULL if a byte cannot hold it.
    u8* codes
    intp stride
    u32* wide_codes  # in their place, then
    const u32* rows  # of those values, if only the stored values of a sparse column have codes
    intp n_stored
    intp common_bin  # the most frequent; in a sparse table, that of zero
    intp n_uncommon  # rows in all other bins
    # Where `BinnedFeatures` has put it.
    intp segment
    intp first_cell


cdef int bin_by_rank(
    Columns columns, list chosen, const double[:] weights, intp max_bins, ThreadPool threads,
    Feature* features,
) except -1
cdef void set_common_bin(
    Feature* feature, const intp* counts, intp n_rows, intp bin_of_zero
) noexcept nogil
