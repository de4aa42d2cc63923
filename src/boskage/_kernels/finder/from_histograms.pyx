"""Exact splits of boosted trees: histograms rule out most cuts of a large node, rows decide."""

from ..common.threads cimport ThreadPool
from ..common.types cimport Status, intp
from ..data.columns cimport Columns
from ..histogram.feature_groups cimport BinnedTable
from ..histogram.histogram_finder cimport sum_root
from ..histogram.histograms cimport HistogramBuilder, Histograms, release_histogram
from ..splitter.worker cimport Branch, Task, Worker
from .from_rows cimport RowFinder
from .split_finder cimport TreeInput

cdef enum:
    KEPT_HISTOGRAMS = 24  # by waiting leaves; the children of the others are filled afresh


cdef class HistogramFinder(RowFinder):
    """For squared error on one output, in trees grown in parallel and without a sampler."""

    cdef Histograms histograms

    def __init__(
        self, Columns columns, BinnedTable binned, ThreadPool threads, parameters, directions,
        interactions,
    ):
        self.histograms = Histograms(columns, binned, threads, parameters["l2"])
        super().__init__(
            columns, threads, "squared_error", parameters, [0], directions, interactions
        )

    cdef HistogramBuilder* histogram_builder(self) noexcept:
        return &self.histograms.builder

    cdef Status start_tree(self, int thread, const TreeInput* given, Task* root) noexcept nogil:
        cdef Worker* worker = self.take_input(thread, given)
        cdef Status status = sum_root(worker, given.weights, root)
        worker.partition.weight = root.total.weight
        return status

    cdef void wait(self, Branch* branch, intp n_waiting) noexcept nogil:
        if n_waiting >= KEPT_HISTOGRAMS and branch.task.histogram != NULL:
            release_histogram(self.problem.builder, branch.task.histogram)
            branch.task.histogram = NULL
