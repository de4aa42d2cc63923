"""Round gradients and hessians to integers, up or down at random so that sums stay unbiased.

The scale follows the sum of their sizes rather than the largest, which uses all of a cell's bits.
`rows` is NULL where all rows are meant.
"""

from libc.math cimport fabs, floor
from libc.string cimport memset

from ..common.threads cimport ThreadPool
from ..common.types cimport bits_of, from_bits, intp, u32, u64, vectorised
from .cells cimport Grid, Layout

cdef enum:
    PARTIAL_SUMS = 32

cdef double LEAST_SUM = 1e-280  # keeps a scale finite
# Its halves are the golden ratio and the root of 2, whose multiples spread evenly over any rows.
cdef u64 PHASE_STEP = 0x9E3779B96A09E667ULL

ctypedef struct Pass:
    Gradients gradients
    const u32* rows
    intp n
    intp n_parts
    Grid grid
    u64 seed
    Sizes* sizes  # by part
    u64* totals


cdef Grid measure(
    const Gradients* gradients, const u32* rows, intp n, ThreadPool threads, bint parallel,
    intp* n_weighted,
) noexcept nogil:
    """The finest grid on which no sum of these rows overflows. Counts those that have weight."""
    cdef Sizes sizes = sum_sizes(gradients, rows, n, threads, parallel)
    n_weighted[0] = <intp>sizes.count
    return grid_for(sizes, gradients.layout)


cdef Sizes sum_sizes(
    const Gradients* gradients, const u32* rows, intp n, ThreadPool threads, bint parallel
) noexcept nogil:
    cdef Sizes parts[MAX_PARTS]
    cdef Sizes sizes = Sizes(0, 0, 0, 0, 0, 0)
    cdef Grid grid = Grid(0, 0, 0, 0)
    cdef Pass job = Pass(gradients[0], rows, n, count_parts(n), grid, 0, &parts[0], NULL)
    cdef intp i
    threads.run_ranges(measure_parts, &job, job.n_parts, parallel)
    for i in range(job.n_parts):
        sizes = joined(sizes, parts[i])
    return sizes


cdef Grid grid_for(Sizes sizes, Layout layout) noexcept nogil:
    cdef Grid grid
    cdef double hessian = max(sizes.hessian, LEAST_SUM)
    cdef double one_sign = max((sizes.magnitude + fabs(sizes.gradient)) / 2, LEAST_SUM)
    grid.gradient_scale = usable(layout.bias - 1, sizes.count) / one_sign
    grid.hessian_scale = usable(layout.hessian_mask, sizes.count) / hessian
    grid.max_hessian = grid.hessian_scale * sizes.max_hessian
    if grid.max_hessian >= 1:  # equal hessians then need no rounding
        grid.max_hessian = floor(grid.max_hessian)
        grid.hessian_scale = grid.max_hessian / sizes.max_hessian
    grid.chance_gain = sizes.squares / hessian
    return grid


cdef inline double usable(double capacity, double n_rows) noexcept nogil:
    """Leave room for every row to round up or, of very many rows, for far more than ever will."""
    return capacity - min(n_rows, capacity / 4)


cdef void measure_parts(void* context, intp first, intp end, int thread) noexcept nogil:
    cdef intp part
    for part in range(first, end):
        measure_part((<Pass*>context)[0], part)


cdef vectorised measure_part(Pass job, intp part) noexcept nogil:
    cdef intp start = job.n * part // job.n_parts, end = job.n * (part + 1) // job.n_parts
    if job.rows == NULL:
        job.sizes[part] = measure_rows(job.gradients, NULL, start, end)
    else:
        job.sizes[part] = measure_rows(job.gradients, job.rows, start, end)


cdef inline Sizes measure_rows(
    Gradients by_row, const u32* rows, intp start, intp end
) noexcept nogil:
    cdef double sums[6][PARTIAL_SUMS]
    cdef Sizes sizes = Sizes(0, 0, 0, 0, 0, 0)
    cdef double gradient, hessian
    cdef intp i, row
    memset(sums, 0, sizeof(sums))
    while start < end:
        for i in range(min(end - start, <intp>PARTIAL_SUMS)):
            row = start + i if rows == NULL else rows[start + i]
            hessian = by_row.hessians[row]
            gradient = hessian * by_row.steps[row]
            sums[0][i] += gradient
            sums[1][i] += fabs(gradient)
            sums[2][i] += gradient * gradient
            sums[3][i] += hessian
            sums[4][i] = max(sums[4][i], hessian)
            sums[5][i] += 1.0 if hessian > 0 else 0.0
        start += PARTIAL_SUMS
    for i in range(PARTIAL_SUMS):
        sizes = joined(
            sizes, Sizes(sums[0][i], sums[1][i], sums[2][i], sums[3][i], sums[4][i], sums[5][i])
        )
    return sizes


cdef u64 quantise(
    const Gradients* gradients, const u32* rows, intp n, Grid grid, u64 seed, ThreadPool threads,
    bint parallel,
) noexcept nogil:
    """Fill in these rows' terms, and return their total. Row i is dithered by `seed` + i."""
    cdef u64 totals[MAX_PARTS]
    cdef Pass job = Pass(gradients[0], rows, n, count_parts(n), grid, seed, NULL, &totals[0])
    cdef intp i
    threads.run_ranges(quantise_parts, &job, job.n_parts, parallel)
    for i in range(1, job.n_parts):
        totals[0] += totals[i]
    return totals[0]


cdef void quantise_parts(void* context, intp first, intp end, int thread) noexcept nogil:
    cdef intp part
    for part in range(first, end):
        quantise_part((<Pass*>context)[0], part)


cdef vectorised quantise_part(Pass job, intp part) noexcept nogil:
    cdef intp i, start = job.n * part // job.n_parts, end = job.n * (part + 1) // job.n_parts
    cdef u64 term, total = 0, step = PHASE_STEP, phase = (job.seed + start) * step
    if job.rows == NULL:
        for i in range(start, end):
            job.gradients.terms[i] = term = term_of(&job, i, phase)
            total += term
            phase += step
    else:
        for i in range(start, end):
            job.gradients.terms[job.rows[i]] = term = term_of(&job, job.rows[i], phase)
            total += term
            phase += step
    job.totals[part] = total


cdef inline u64 term_of(const Pass* job, intp row, u64 phase) noexcept nogil:
    cdef Layout layout = job.gradients.layout
    cdef double hessian = job.gradients.hessians[row]
    cdef double gradient = hessian * job.gradients.steps[row]
    return (
        (1ULL << layout.count_shift) + rounded(gradient * job.grid.gradient_scale, phase)
        + (rounded(hessian * job.grid.hessian_scale, phase << 32) << layout.hessian_shift)
    )


cdef inline u64 rounded(double value, u64 phase) noexcept nogil:
    """To the nearest integer, after a dither of less than 1/2 from the phase's top 20 bits."""
    cdef double dither = from_bits(phase >> 44 << 32 | 0x3FF0000080000000ULL) - 1.5
    # Adding 1.5 * 2**52 rounds to an integer, and leaves it in the lowest bits.
    return bits_of(value + dither + 6755399441055744.0) - 0x4338000000000000ULL
