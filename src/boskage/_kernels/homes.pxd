from .base cimport Status, u32
from .builder cimport Builder
from .worker cimport Worker


cdef Status find_homes(const Worker* worker, const Builder* tree, u32* homes) noexcept nogil
