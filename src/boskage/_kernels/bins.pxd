from .base cimport i64, intp, u8, u16, u32
from .columns cimport Table
from .memory cimport Arena
from .threads cimport Team

cdef enum:
    MAX_BINS = 256  # of a column of numbers
    MAX_LEVEL_BINS = 1 << 16

ctypedef struct Binned:
    # One column. A bin is a range of ranks; missing values, and each level, have their own.
    intp first  # of its cells in a histogram
    intp count
    intp common  # in a listed column, the bin that is left out of the lists; otherwise -1
    u16* codes  # the bin of each row
    u32* starts  # the first rank of each bin, and the end of the last
    u32* examples  # a row in each bin

ctypedef struct Bins:
    Binned* columns
    intp n_cells
    intp most_bins
    # By row again, for filling histograms: a code for each dense column...
    Binned** by_kind  # the dense columns, then the listed ones
    intp n_dense
    u8* dense
    # ...and a list of cells for those that mostly hold one value, or have too many bins.
    i64* list_starts
    u32* lists


cdef int make_bins(Bins* bins, Arena arena, const Table* table, Team team) except -1


cdef inline bint is_wide(const Binned* column, intp b) noexcept nogil:
    """Whether a bin spans several ranks."""
    return column.starts[b + 1] - column.starts[b] > 1
