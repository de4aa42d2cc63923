from .base cimport Status
from .builder cimport Builder
from .cuts cimport Split
from .worker cimport Branch, Worker


cdef Status divide(
    Worker* worker, const Split* split, Builder* tree, bint with_team, Branch* branch
) noexcept nogil
