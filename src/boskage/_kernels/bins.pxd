from .base cimport i64, intp, u8, u16, u32
from .columns cimport Table
from .memory cimport Arena
from .threads cimport Team

cdef enum:
    MAX_BINS = 4096  # of a column of numbers
    MAX_LEVEL_BINS = 1 << 16
    N_GRAINS = 4  # each with a quarter of the bins of the one before

ctypedef struct Grain:
    # One way to bin a column. A bin is a range of ranks; missing values and levels have their own.
    intp count
    u32* starts  # the first rank of each bin, and the end of the last
    u32* examples  # a row in each bin
    u16* of_code  # the bin that holds each bin of the finest grain

ctypedef struct Binned:
    intp first  # of its cells in a histogram
    intp common  # in a listed column, the bin that is left out of the lists; otherwise -1
    intp owner  # the thread of a team that fills and bounds it
    u16* codes  # each row's finest bin
    Grain grains[N_GRAINS]

ctypedef struct Bins:
    Binned* columns
    intp n_columns
    intp n_cells
    intp most_bins
    intp finest  # the bins that a column of numbers may have at that grain
    # Columns that mostly hold one value are kept again, as a list of the other cells of each
    # row. They have one grain.
    i64* list_starts
    u32* lists
    intp list_owner


cdef int make_bins(Bins* bins, Arena arena, const Table* table, Team team) except -1
cdef int grain_for(const Bins* bins, intp n_rows) noexcept nogil


cdef inline bint is_wide(const Grain* grain, intp b) noexcept nogil:
    """Whether a bin spans several ranks."""
    return grain.starts[b + 1] - grain.starts[b] > 1


cdef inline void mark_codes(const Binned* column, int grain, u8* marks) noexcept nogil:
    """Turn marks on the bins of a grain into marks on the codes."""
    cdef const u16* bins = column.grains[grain].of_code
    cdef intp code
    for code in reversed(range(column.grains[0].count if grain else 0)):
        marks[code] = marks[bins[code]]
