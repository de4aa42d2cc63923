from ..common.types cimport Status
from .cuts cimport Split
from .worker cimport Task, Worker


cdef Status search(Worker* worker, Task* task, bint parallel, const Split** best) noexcept nogil
