"""Which nodes of a boosted tree are known by their sums, and where those come from.

Only the smaller child's rows are summed; the other's histogram is what is left of its parent's.
Nodes too small to repay that go back to their rows, and are split as a forest's are.
"""

from libc.math cimport fabs

from .base cimport LANES, OK, Status, intp, u32, vectorised
from .bins cimport grain_for
from .cells cimport Cell, Grid, grid_for, minus, plus
from .histogram cimport Histogram, Summer, fill_histogram, release_histogram
from .partition cimport Rows
from .response cimport Sample
from .threads cimport Team
from .worker cimport (
    PIECE_ROWS, TEAM_ROWS, Branch, Piece, Task, Worker, count_pieces, may_split, rows_of,
)

cdef enum:
    LEAST_ROWS = 100  # in a node that repays a histogram

ctypedef struct Reading:
    const double* weights
    const double* targets
    intp n_rows
    Sample* samples
    u32* rows
    Piece* pieces


cdef Status sum_root(Worker* worker, const double* weights, Task* root) noexcept nogil:
    """List the rows that have weight, and sum them."""
    cdef Summer* summer = worker.problem.summer
    cdef Reading reading = Reading(
        weights, worker.problem.targets, worker.problem.table.n_rows, summer.samples,
        rows_of(worker, 0, 0).rows, worker.screen.pieces,
    )
    cdef intp i, n = 0, n_pieces = count_pieces(reading.n_rows)
    cdef Cell sizes = Cell(0, 0, 0, 0)
    (<Team>summer.team).share(read_pieces, &reading, n_pieces, True)
    for i in range(n_pieces):
        sizes = plus(sizes, reading.pieces[i].left)
    summer.grid = grid_for(sizes)
    root.n = <intp>sizes.tally
    for i in range(reading.n_rows if root.n < reading.n_rows else 0):
        reading.rows[n] = i
        n += weights[i] > 0
    cdef Status status = fill_histogram(
        summer, reading.rows, root.n, grain_for(&summer.bins, root.n), 0,
        root.n > TEAM_ROWS, NULL, &root.histogram,
    )
    if status == OK:
        root.total = root.histogram.total
    return status


cdef void read_pieces(void* context, intp first, intp end, int thread) noexcept nogil:
    cdef Reading reading = (<Reading*>context)[0]
    cdef intp i
    for i in range(first, end):
        read_rows(
            reading, i * PIECE_ROWS, min((i + 1) * PIECE_ROWS, reading.n_rows),
            &reading.pieces[i].left,
        )


cdef vectorised read_rows(Reading reading, intp start, intp end, Cell* sizes) noexcept nogil:
    cdef double parts[4][4 * LANES]
    cdef double weight, target
    cdef intp i, row
    for row in range(start, end):
        reading.samples[row] = Sample(reading.weights[row], reading.targets[row])
        reading.rows[row] = row
    for i in range(4 * LANES):
        parts[0][i] = parts[1][i] = parts[2][i] = parts[3][i] = 0
    while start < end:
        for i in range(min(end - start, 4 * LANES)):
            weight, target = reading.weights[start + i], reading.targets[start + i]
            parts[0][i] += weight
            parts[1][i] += fabs(weight * target)
            parts[2][i] += weight * target * target
            parts[3][i] += 1.0 if weight > 0 else 0.0
        start += 4 * LANES
    sizes[0] = Cell(0, 0, 0, 0)
    for i in range(4 * LANES):
        sizes[0] = plus(sizes[0], Cell(parts[0][i], parts[1][i], parts[2][i], parts[3][i]))


cdef Status sum_children(
    Worker* worker, const Branch* branch, bint with_team, Task* children
) noexcept nogil:
    cdef Summer* summer = worker.problem.summer
    cdef Task* small = &children[children[1].n < children[0].n]
    cdef Task* large = &children[children[1].n >= children[0].n]
    children[0].total, children[1].total = branch.left, minus(branch.task.total, branch.left)
    small.histogram = NULL
    if not may_split(&worker.problem.rules, large) or large.n < LEAST_ROWS:
        release_histogram(summer, large.histogram)
        large.histogram = NULL
        return OK
    cdef int grain = grain_for(&summer.bins, large.n)
    cdef Histogram* parent = large.histogram
    cdef Status status = fill_histogram(
        summer, rows_of(worker, small.depth, small.start).rows, small.n, grain, worker.thread,
        with_team, parent, &small.histogram,
    )
    if status != OK or parent != NULL:
        return status
    return fill_histogram(
        summer, rows_of(worker, large.depth, large.start).rows, large.n, grain, worker.thread,
        with_team, NULL, &large.histogram,
    )


cdef void review_sums(Worker* worker, Task* task) noexcept nogil:
    """Go back to the rows if they are few, or if the sums are too coarse for this node."""
    cdef Summer* summer = worker.problem.summer
    cdef Rows rows = rows_of(worker, task.depth, task.start)
    cdef intp i
    if is_fine(task.total, summer.grid, worker.problem.rules.l2) and (
        task.n >= LEAST_ROWS or not may_split(&worker.problem.rules, task)
    ):
        return
    release_histogram(summer, task.histogram)
    task.total, task.histogram = Cell(0, 0, 0, 0), NULL
    for i in range(task.n):
        rows.samples[i] = summer.samples[rows.rows[i]]


cdef inline bint is_fine(Cell total, Grid grid, double l2) noexcept nogil:
    """Whether the rows' weight and spread stand far above the rounding of their terms."""
    cdef double spread = total.squares - total.sum * total.sum / total.weight
    if l2 > 1e-6 * total.weight:  # then a split pays for the mean too, and rounding cannot win
        spread = total.squares
    return (
        total.weight > 1e5 * total.tally * grid.steps.weight
        and spread > 1e3 * total.tally * grid.steps.squares + 1e-9 * total.squares
    )
