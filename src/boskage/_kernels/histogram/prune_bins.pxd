from ..common.memory cimport Arena
from ..common.types cimport Status
from ..splitter.cuts cimport Split
from ..splitter.worker cimport Problem, BinScratch, Task, Worker


cdef int init_pruning(BinScratch* scratch, Arena arena, const Problem* problem) except -1
cdef Status find_histogram_split(
    Worker* worker, Task* task, bint parallel, const Split** best
) noexcept nogil
