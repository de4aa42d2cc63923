from ..common.threads cimport ThreadPool
from ..common.types cimport intp, u8, u32
from ..tree.nodes cimport Node
from .features cimport Feature
from .table cimport Segment

ctypedef struct Partition:
    const Feature* feature
    const Segment* segment
    const u8* goes_left  # by bin
    intp n
    u32* rows
    u32* left  # room for as many rows, as is `right`
    u32* right


cdef void mark_left_bins(
    const Feature* feature, const Node* node, const u32* levels, u8* goes_left
) noexcept nogil
cdef intp partition_rows(
    const Partition* partition, ThreadPool threads, bint parallel
) noexcept nogil
