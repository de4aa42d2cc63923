from .base cimport Status
from .cuts cimport Split
from .worker cimport Task, Worker


cdef Status search(Worker* worker, Task* task, bint with_team, const Split** best) noexcept nogil
