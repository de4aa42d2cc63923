from ..common.types cimport intp, u16, u32
from .cells cimport Cell
from .feature_groups cimport Group


cdef void accumulate_group(
    const Group* group, const u32* rows, intp n, const Cell* terms, const u16* places, Cell* cells
) noexcept nogil
