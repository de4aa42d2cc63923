from ..common.block_pool cimport BlockPool
from ..common.memory cimport Arena
from ..common.types cimport i64, intp, u64
from ..data.columns cimport Columns
from ..histogram.histograms cimport HistogramBuilder
from ..splitter.partition cimport Rows
from ..splitter.worker cimport Problem, RowPartition, Task, Worker
from .interactions cimport Interactions
from .split_finder cimport SplitFinder, TreeInput


cdef class RowFinder(SplitFinder):
    cdef Problem problem
    cdef Worker* workers
    cdef RowPartition* partitions
    cdef double** class_totals
    cdef Arena arena
    cdef Columns columns
    cdef const i64[::1] class_starts
    cdef const signed char[::1] directions
    cdef const u64[:, ::1] sets
    cdef Interactions interactions
    cdef BlockPool states  # under interaction constraints, the sets of each node

    cdef HistogramBuilder* histogram_builder(self) noexcept
    cdef Worker* take_input(self, int thread, const TreeInput* given) noexcept nogil
    cdef void drop_forbidden(self, Worker* worker, Task* task) noexcept nogil
    cdef intp list_rows(self, RowPartition* partition, const TreeInput* given) noexcept nogil
    cdef void balance_classes(self, Rows rows, intp n, double* totals) noexcept nogil
