from libc.string cimport memset

from ..common.memory cimport Arena
from ..common.threads cimport ThreadPool
from ..common.types cimport intp, u8, u16, u32
from ..data.columns cimport Table

cdef enum:
    MAX_BINS = 4096  # of a column of numbers
    MAX_CODES = 65535
    N_RESOLUTIONS = 8  # each with half the bins of the one before

ctypedef struct Binning:
    # One way to bin a column. A bin is a range of ranks; missing values and levels have their own.
    intp count
    u32* starts  # the first rank of each bin, and the end of the last
    u32* first_codes  # the same in codes, which number the finest bins
    u32* examples  # a row in each bin

ctypedef struct BinnedColumn:
    u16* codes  # each row's bin at the finest resolution
    intp first  # of its cells in a histogram
    intp offset  # of its cells in its group
    intp common  # the code of the most rows
    double density  # the fraction of rows with another code
    bint skips_common  # whether only those rows are accumulated
    Binning binnings[N_RESOLUTIONS]

ctypedef struct Bins:
    BinnedColumn* columns
    intp n_columns
    intp finest  # the bins that a column of numbers may have at the finest resolution
    intp max_bins  # of any column


cdef int make_bins(
    Bins* bins, Arena arena, const Table* table, ThreadPool threads, u16* codes
) except -1
cdef int resolution_for(const Bins* bins, intp n_rows) noexcept nogil


cdef inline bint spans_ranks(const Binning* binning, intp b) noexcept nogil:
    """Whether a bin spans several ranks."""
    return binning.starts[b + 1] - binning.starts[b] > 1


cdef inline void mark_codes(
    const Binning* binning, intp start, intp end, u8 mark, u8* marks
) noexcept nogil:
    """Mark the codes of the bins `start:end`."""
    cdef intp first = binning.first_codes[start]
    memset(marks + first, mark, binning.first_codes[end] - first)
