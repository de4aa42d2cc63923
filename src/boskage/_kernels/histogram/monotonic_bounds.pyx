"""Lower a node's bounds to what its monotonic constraints allow.

Otherwise the high gains of forbidden cuts would keep most bins from being pruned.
"""

from libc.math cimport INFINITY, fabs

from ..common.sort cimport index_of
from ..common.types cimport intp, u32, vectorised
from ..splitter.worker cimport Task, Worker
from .binning cimport BinnedColumn
from .bounds cimport Limits, NodeStats, bound_column, node_stats
from .histograms cimport Histogram, HistogramBuilder

# Of the node's weight times the size of its targets. The scan rounds its sums far less than this,
# so no cut that it allows is pruned.
cdef double DEVIATION_TOLERANCE = 1e-9


cdef void tighten_bounds(Worker* worker, const Task* task, intp n_candidates) noexcept nogil:
    """Take candidates by falling bound, until an allowed cut between bins beats all the rest."""
    cdef const HistogramBuilder* builder = worker.problem.builder
    cdef Histogram* histogram = task.histogram
    cdef NodeStats node = node_stats(task.total, builder.grid, builder.l2)
    cdef Limits limits = Limits(
        task.upper - node.centre, node.centre - task.lower, 0, 0,
        DEVIATION_TOLERANCE * node.weight * (node.spread + fabs(node.centre)),
    )
    cdef u32 best_edge = 0
    cdef intp i, feature
    cdef int direction
    for i in range(n_candidates):
        feature = worker.features.drawn[index_of(worker.scratch.peaks[i])]
        if histogram.max_gains[feature].bound < best_edge:
            break
        if builder.table.columns[feature].categorical:
            continue
        direction = worker.problem.directions[feature]
        if direction:  # cuts of other features are all allowed, and their children's values clipped
            limits.max_positive = 0 if direction > 0 else INFINITY
            limits.max_negative = 0 if direction < 0 else INFINITY
            bound_allowed(builder, histogram, feature, &node, &limits)
        best_edge = max(best_edge, histogram.max_gains[feature].edge)


cdef vectorised bound_allowed(
    const HistogramBuilder* builder, Histogram* histogram, intp feature, const NodeStats* node,
    const Limits* limits,
) noexcept nogil:
    cdef const BinnedColumn* binned = &builder.bins.columns[feature]
    cdef Limits local = limits[0]  # the compiler then knows that it is there, and does not change
    histogram.max_gains[feature] = bound_column(
        &builder.table.columns[feature], &binned.binnings[histogram.resolution],
        histogram.sums + binned.first, node[0], &local, histogram.bounds + binned.first,
    )
