from ..common.types cimport intp
from ..splitter.worker cimport Task, Worker


cdef void tighten_bounds(Worker* worker, const Task* task, intp n_candidates) noexcept nogil
