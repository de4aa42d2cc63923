"""Which nodes of a boosted tree have histograms, and where those come from.

Only the smaller child's is built from rows; the other's is the parent's less that one. Nodes too
small to repay a histogram are split from their rows, as a forest's are.
"""

from libc.string cimport memset

from ..common.threads cimport RangeTask, ThreadPool
from ..common.types cimport OK, Status, intp, own_doubles, u32, vectorised
from ..criteria.criterion cimport Sample
from ..splitter.partition cimport Rows
from ..splitter.worker cimport (
    PARALLEL_ROWS, PIECE_ROWS, Branch, Piece, Task, Worker, count_pieces, may_split, rows_of,
)
from .binning cimport resolution_for
from .cells cimport Cell, Grid, cell_of, grid_for, minus, plus, absolute_terms
from .histograms cimport (
    MIN_HISTOGRAM_ROWS, HistogramRequest, HistogramBuilder, build_histogram, release_histogram,
)

cdef enum:
    PARTIAL_SUMS = 32  # independent sums vectorise, and round alike on any processor

# A node keeps its histogram while its weight and its spread exceed their rounding by these factors.
cdef double WEIGHT_MARGIN = 1e5, SPREAD_MARGIN = 1e3
# Of the sum of squares: a smaller spread has lost too many digits by subtracting the mean.
cdef double MIN_SPREAD = 1e-9
# Of the weight: under a larger L2 term a split pays for the mean too, so rounding cannot decide it.
cdef double NEGLIGIBLE_L2 = 1e-6

ctypedef struct RootPass:
    const HistogramBuilder* builder
    u32* rows
    Piece* pieces


cdef Status sum_root(Worker* worker, const double* weights, Task* root) noexcept nogil:
    """List the rows that have weight, and build their histogram."""
    cdef HistogramBuilder* builder = worker.problem.builder
    cdef RootPass root_pass = RootPass(builder, rows_of(worker, 0, 0).rows, worker.scratch.pieces)
    cdef intp i, n = 0, n_rows = builder.table.n_rows
    builder.weights, builder.targets = weights, worker.problem.targets
    cdef Cell sizes = sum_pieces(&root_pass, sum_absolute_terms)
    builder.grid = grid_for(sizes)
    root.n, root.total = <intp>sizes.count, sum_pieces(&root_pass, round_terms)
    for i in range(n_rows if root.n < n_rows else 0):
        root_pass.rows[n] = i
        n += weights[i] > 0
    cdef HistogramRequest request = HistogramRequest(
        root_pass.rows, root.n, root.total, resolution_for(&builder.bins, root.n), NULL
    )
    return build_histogram(builder, request, 0, root.n > PARALLEL_ROWS, &root.histogram)


cdef Cell sum_pieces(RootPass* root_pass, RangeTask task_range) noexcept nogil:
    cdef intp i, n_pieces = count_pieces(root_pass.builder.table.n_rows)
    cdef Cell total = Cell(0, 0, 0, 0)
    (<ThreadPool>root_pass.builder.threads).run_ranges(task_range, root_pass, n_pieces, True)
    for i in range(n_pieces):
        total = plus(total, root_pass.pieces[i].left)
    return total


cdef void sum_absolute_terms(void* context, intp first, intp end, int thread) noexcept nogil:
    read_pieces((<RootPass*>context)[0], first, end, False)


cdef void round_terms(void* context, intp first, intp end, int thread) noexcept nogil:
    read_pieces((<RootPass*>context)[0], first, end, True)


cdef vectorised read_pieces(RootPass root_pass, intp first, intp end, bint rounded) noexcept nogil:
    """Total the absolute terms of each piece or, if `rounded`, store and total the rounded ones."""
    cdef HistogramBuilder builder = root_pass.builder[0]
    cdef intp i, row, start, n
    for i in range(first, end):
        start = i * PIECE_ROWS
        n = min(<intp>PIECE_ROWS, builder.table.n_rows - start)
        if rounded:
            root_pass.pieces[i].left = read_rows(&builder, start, n, <double*>builder.terms, True)
            for row in range(start, start + n):
                root_pass.rows[row] = row
        else:
            root_pass.pieces[i].left = read_rows(&builder, start, n, <double*>builder.terms, False)


cdef inline Cell read_rows(
    const HistogramBuilder* builder, intp start, intp n, own_doubles terms, bint rounded
) noexcept nogil:
    cdef double parts[4][PARTIAL_SUMS]
    cdef const double* weights = builder.weights
    cdef const double* targets = builder.targets
    cdef Grid grid = builder.grid
    cdef Cell cell, total = Cell(0, 0, 0, 0)
    cdef Sample sample
    cdef intp i, end = start + n
    memset(parts, 0, sizeof(parts))
    while start < end:
        for i in range(min(end - start, <intp>PARTIAL_SUMS)):
            sample = Sample(weights[start + i], targets[start + i])
            cell = cell_of(sample, grid) if rounded else absolute_terms(sample)
            if rounded:
                (<Cell*>terms)[start + i] = cell
            parts[0][i] += cell.weight
            parts[1][i] += cell.sum
            parts[2][i] += cell.squares
            parts[3][i] += cell.count
        start += PARTIAL_SUMS
    for i in range(PARTIAL_SUMS):
        total = plus(total, Cell(parts[0][i], parts[1][i], parts[2][i], parts[3][i]))
    return total


cdef Status sum_children(
    Worker* worker, const Branch* branch, bint parallel, Task* children
) noexcept nogil:
    cdef HistogramBuilder* builder = worker.problem.builder
    cdef Task* small = &children[children[1].n < children[0].n]
    cdef Task* large = &children[children[1].n >= children[0].n]
    children[0].total, children[1].total = branch.left, minus(branch.task.total, branch.left)
    small.histogram = NULL
    if not may_split(&worker.problem.parameters, large) or large.n < MIN_HISTOGRAM_ROWS:
        release_histogram(builder, large.histogram)
        large.histogram = NULL
        return OK
    if large.histogram == NULL:  # there is nothing to subtract from, so each is built when needed
        return OK
    cdef HistogramRequest request = HistogramRequest(
        rows_of(worker, small.depth, small.start).rows, small.n, small.total,
        resolution_for(&builder.bins, large.n), large.histogram,
    )
    return build_histogram(builder, request, worker.thread, parallel, &small.histogram)


cdef void review_sums(Worker* worker, Task* task) noexcept nogil:
    """Go back to the rows if they are few, or if the sums are too coarse for this node."""
    cdef HistogramBuilder* builder = worker.problem.builder
    cdef Rows rows = rows_of(worker, task.depth, task.start)
    cdef intp i
    if is_precise(task.total, builder.grid, worker.problem.parameters.l2) and (
        task.n >= MIN_HISTOGRAM_ROWS or not may_split(&worker.problem.parameters, task)
    ):
        return
    release_histogram(builder, task.histogram)
    task.total, task.histogram = Cell(0, 0, 0, 0), NULL
    for i in range(task.n):
        rows.samples[i] = Sample(builder.weights[rows.rows[i]], builder.targets[rows.rows[i]])


cdef inline bint is_precise(Cell total, Grid grid, double l2) noexcept nogil:
    """Whether the rows' weight and spread stand far above the rounding of their terms."""
    cdef double spread = total.squares - total.sum * total.sum / total.weight
    if l2 > NEGLIGIBLE_L2 * total.weight:
        spread = total.squares
    return (
        total.weight > WEIGHT_MARGIN * total.count * grid.steps.weight
        and spread > SPREAD_MARGIN * total.count * grid.steps.squares + MIN_SPREAD * total.squares
    )
