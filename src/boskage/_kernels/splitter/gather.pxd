from ..common.types cimport intp, u32
from ..data.columns cimport Column
from .scan cimport Keys


cdef void gather_keys(
    const Column** columns, intp count, const u32* at, intp n, Keys** keys
) noexcept nogil
