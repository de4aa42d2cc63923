from ..common.threads cimport ThreadPool
from ..common.types cimport intp, u32, u64
from .cut_search cimport Cut, Scratch, Search
from .table cimport Segment

ctypedef struct Workspace:
    # Of one thread.
    Scratch scratch
    u64* partial  # a histogram of its part of the rows; NULL if that would be too large
    Cut best[2]
    char padding[64]  # keeps threads off each other's cache lines

ctypedef struct Filling:
    # Fill one node's histogram, find its sibling's by subtraction, and search both.
    const Segment* segments
    intp n_segments
    intp n_cells
    double cells_per_row
    const u64* terms
    const u32* rows  # NULL for all
    intp n
    u64* cells
    u64* sibling  # the parent's histogram, or NULL
    const Search* searches[2]  # of the node and its sibling; NULL where there is no need
    Workspace* workspaces  # from the caller's on
    intp n_parts


cdef void fill_and_search(Filling* filling, ThreadPool threads, bint parallel) noexcept nogil
