from ..common.threads cimport ThreadPool
from ..common.types cimport intp, u32, u64
from .cells cimport Grid, Layout

cdef enum:
    MAX_PARTS = 64
    PART_ROWS = 1 << 12

ctypedef struct Gradients:
    # By row.
    const double* hessians
    const double* steps  # gradient / hessian
    u64* terms  # what each row adds to a cell
    Layout layout

ctypedef struct Sizes:
    double gradient
    double magnitude  # of the gradients
    double squares
    double hessian
    double max_hessian
    double count


cdef Grid measure(
    const Gradients* gradients, const u32* rows, intp n, ThreadPool threads, bint parallel,
    intp* n_weighted,
) noexcept nogil
cdef Sizes sum_sizes(
    const Gradients* gradients, const u32* rows, intp n, ThreadPool threads, bint parallel
) noexcept nogil
cdef Grid grid_for(Sizes sizes, Layout layout) noexcept nogil
cdef u64 quantise(
    const Gradients* gradients, const u32* rows, intp n, Grid grid, u64 seed, ThreadPool threads,
    bint parallel,
) noexcept nogil


cdef inline Sizes joined(Sizes a, Sizes b) noexcept nogil:
    return Sizes(
        a.gradient + b.gradient, a.magnitude + b.magnitude, a.squares + b.squares,
        a.hessian + b.hessian, max(a.max_hessian, b.max_hessian), a.count + b.count,
    )


cdef inline intp count_parts(intp n_rows) noexcept nogil:
    """A power of 2 that does not depend on the threads, so that neither do sums of doubles."""
    cdef intp count = 1
    while count < MAX_PARTS and 2 * count * PART_ROWS <= n_rows:
        count *= 2
    return count
