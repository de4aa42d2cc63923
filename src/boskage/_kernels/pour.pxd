from .base cimport intp, u16, u32
from .cells cimport Cell
from .groups cimport Group


cdef void pour(
    const Group* group, const u32* rows, intp n, const Cell* terms, const u16* places, Cell* cells
) noexcept nogil
