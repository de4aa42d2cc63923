"""Which nodes of a boosted tree are known by their sums, and where those come from.

Only the smaller child's rows are summed; the other's histogram is what is left of its parent's.
Nodes too small to repay that go back to their rows, and are split as a forest's are.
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
from .cells cimport Cell, Grid, cell_of, grid_for, minus, plus, sizes_of
from .histograms cimport LEAST_ROWS, Filling, HistogramBuilder, fill_histogram, release_histogram

cdef enum:
    PARTIAL_SUMS = 32

ctypedef struct Reading:
    const HistogramBuilder* builder
    u32* rows
    Piece* pieces


cdef Status sum_root(Worker* worker, const double* weights, Task* root) noexcept nogil:
    """List the rows that have weight, and sum them."""
    cdef HistogramBuilder* builder = worker.problem.builder
    cdef Reading reading = Reading(builder, rows_of(worker, 0, 0).rows, worker.screen.pieces)
    cdef intp i, n = 0, n_rows = builder.table.n_rows
    builder.weights, builder.targets = weights, worker.problem.targets
    cdef Cell sizes = add_pieces(&reading, measure_pieces)
    builder.grid = grid_for(sizes)
    root.n, root.total = <intp>sizes.count, add_pieces(&reading, find_terms)
    for i in range(n_rows if root.n < n_rows else 0):
        reading.rows[n] = i
        n += weights[i] > 0
    cdef Filling filling = Filling(
        reading.rows, root.n, root.total, resolution_for(&builder.bins, root.n), NULL
    )
    return fill_histogram(builder, filling, 0, root.n > PARALLEL_ROWS, &root.histogram)


cdef Cell add_pieces(Reading* reading, RangeTask task_range) noexcept nogil:
    cdef intp i, n_pieces = count_pieces(reading.builder.table.n_rows)
    cdef Cell total = Cell(0, 0, 0, 0)
    (<ThreadPool>reading.builder.threads).run_ranges(task_range, reading, n_pieces, True)
    for i in range(n_pieces):
        total = plus(total, reading.pieces[i].left)
    return total


cdef void measure_pieces(void* context, intp first, intp end, int thread) noexcept nogil:
    read_pieces((<Reading*>context)[0], first, end, False)


cdef void find_terms(void* context, intp first, intp end, int thread) noexcept nogil:
    read_pieces((<Reading*>context)[0], first, end, True)


cdef vectorised read_pieces(Reading reading, intp first, intp end, bint rounded) noexcept nogil:
    """Total the sizes of each piece's terms; or round the terms, and keep and total them."""
    cdef HistogramBuilder builder = reading.builder[0]
    cdef intp i, row, start, n
    for i in range(first, end):
        start = i * PIECE_ROWS
        n = min(<intp>PIECE_ROWS, builder.table.n_rows - start)
        if rounded:
            reading.pieces[i].left = read_rows(&builder, start, n, <double*>builder.terms, True)
            for row in range(start, start + n):
                reading.rows[row] = row
        else:
            reading.pieces[i].left = read_rows(&builder, start, n, <double*>builder.terms, False)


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
            cell = cell_of(sample, grid) if rounded else sizes_of(sample)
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
    if not may_split(&worker.problem.parameters, large) or large.n < LEAST_ROWS:
        release_histogram(builder, large.histogram)
        large.histogram = NULL
        return OK
    if large.histogram == NULL:  # there is nothing to subtract from, so each is built when needed
        return OK
    cdef Filling filling = Filling(
        rows_of(worker, small.depth, small.start).rows, small.n, small.total,
        resolution_for(&builder.bins, large.n), large.histogram,
    )
    return fill_histogram(builder, filling, worker.thread, parallel, &small.histogram)


cdef void review_sums(Worker* worker, Task* task) noexcept nogil:
    """Go back to the rows if they are few, or if the sums are too coarse for this node."""
    cdef HistogramBuilder* builder = worker.problem.builder
    cdef Rows rows = rows_of(worker, task.depth, task.start)
    cdef intp i
    if is_fine(task.total, builder.grid, worker.problem.parameters.l2) and (
        task.n >= LEAST_ROWS or not may_split(&worker.problem.parameters, task)
    ):
        return
    release_histogram(builder, task.histogram)
    task.total, task.histogram = Cell(0, 0, 0, 0), NULL
    for i in range(task.n):
        rows.samples[i] = Sample(builder.weights[rows.rows[i]], builder.targets[rows.rows[i]])


cdef inline bint is_fine(Cell total, Grid grid, double l2) noexcept nogil:
    """Whether the rows' weight and spread stand far above the rounding of their terms."""
    cdef double spread = total.squares - total.sum * total.sum / total.weight
    if l2 > 1e-6 * total.weight:  # then a split pays for the mean too, and rounding cannot win
        spread = total.squares
    return (
        total.weight > 1e5 * total.count * grid.steps.weight
        and spread > 1e3 * total.count * grid.steps.squares + 1e-9 * total.squares
    )
