from .base cimport Status
from .cuts cimport Split
from .memory cimport Arena
from .worker cimport Problem, Screen, Task, Worker


cdef int init_screen(Screen* screen, Arena arena, const Problem* problem) except -1
cdef Status screen(Worker* worker, Task* task, bint with_team, const Split** best) noexcept nogil
