from ..common.memory cimport Arena
from ..common.types cimport i64, intp, u16, u32
from .binning cimport N_RESOLUTIONS, Bins

cdef enum:
    GROUP_BUNDLES = 8

ctypedef struct Group:
    # Columns that one pass over the rows fills. Their cells lie together in a histogram.
    const u32* features
    intp n_features
    intp first  # of their cells, from which codes and lists count
    intp thread  # that fills them
    intp n_bundles
    const u16* codes  # [row, bundle]: the cell of a column's bin, or of several columns' pattern
    intp first_pattern
    intp n_patterns
    # The cells that each pattern stands for or, in a sparse group, which has no bundles, each row.
    # A column's most common bin is left out.
    const i64* list_starts
    const u32* lists

ctypedef struct Layout:
    Group* groups
    intp n_groups
    intp n_threads
    intp n_cells
    intp max_cells  # of a group
    # Where in its group each of the finest cells lies at a coarser resolution.
    u16* cells_of[N_RESOLUTIONS]


cdef class BinnedTable:
    cdef Bins bins
    cdef Layout layout
    cdef Arena arena
    cdef object codes, arrays

    cdef list assign_groups(self, list bundles)
    cdef int add_group(self, intp thread, list bundles, room) except -1
    cdef int list_cells(self, Group* group, list tables) except -1
    cdef int map_cells(self) except -1
    cdef const void* keep(self, array, dtype) except? NULL
