# Sums over rows that are exact, and so the same in any order.
#
# Each row's terms are rounded to a multiple of the last bit of their total over all rows. Then no
# addition or subtraction rounds, rows can be added in any order, and a child's sums are exactly its
# parent's less its sibling's.

from libc.math cimport fabs, floor, frexp, ldexp

from ..criteria.criterion cimport Sample

cdef extern from *:
    # Relative: the rounding of one row's square, with a wide margin.
    const double SQUARES_ROUNDING "1e-14"
    # Keeps the last bit of a total of zero a normal number, with a finite reciprocal.
    const double MIN_TOTAL "1e-280"

ctypedef struct Cell:
    # The sums of some rows, such as those of one bin.
    double weight
    double sum  # of weight * target
    double squares  # of weight * target**2
    double count  # the number of rows, plus a fraction that tells the sum of |weight * target|

ctypedef struct Grid:
    # What the terms of one tree are rounded to.
    Cell powers  # powers of two, above the totals of all rows
    Cell steps  # their last bits
    double per_absolute  # turns |weight * target| into the fraction of `Cell.count`


cdef inline Cell plus(Cell a, Cell b) noexcept nogil:
    return Cell(a.weight + b.weight, a.sum + b.sum, a.squares + b.squares, a.count + b.count)


cdef inline Cell minus(Cell a, Cell b) noexcept nogil:
    return Cell(a.weight - b.weight, a.sum - b.sum, a.squares - b.squares, a.count - b.count)


cdef inline double rows_in(Cell cell) noexcept nogil:
    return floor(cell.count)


cdef inline double bound_absolute(Cell cell, Grid grid) noexcept nogil:
    """No less than the sum of the rows' |weight * target|."""
    return (cell.count - rows_in(cell) * (1 - grid.steps.count)) * 2 * grid.powers.sum


cdef inline double bound_squares(Cell cell, Grid grid) noexcept nogil:
    """No less than the sum of the rows' squares before they were rounded."""
    return cell.squares * (1 + SQUARES_ROUNDING) + cell.count * grid.steps.squares


cdef inline double centred_squares(Cell cell, double centre) noexcept nogil:
    """The sum of weight * (target - centre)**2."""
    return cell.squares - centre * (2 * cell.sum - centre * cell.weight)


cdef inline double power_above(double total) noexcept nogil:
    cdef int exponent
    frexp(max(2 * total, MIN_TOTAL), &exponent)
    return ldexp(1, exponent)


cdef inline Grid grid_for(Cell sizes) noexcept nogil:
    """`sizes` are the totals of the rows' absolute terms, and their number."""
    cdef double last_bit = ldexp(1, -52)
    cdef Cell powers = Cell(
        power_above(sizes.weight), power_above(sizes.sum), power_above(sizes.squares),
        power_above(sizes.count),
    )
    cdef Cell steps = Cell(
        powers.weight * last_bit, powers.sum * last_bit, powers.squares * last_bit,
        powers.count * last_bit,
    )
    return Grid(powers, steps, 0.5 / powers.sum)


cdef inline double on_grid(double term, double power) noexcept nogil:
    """Round a term to the last bit of `power`."""
    return (term + 1.5 * power) - 1.5 * power


cdef inline Cell absolute_terms(Sample sample) noexcept nogil:
    cdef double term = sample.weight * sample.target
    return Cell(sample.weight, fabs(term), term * sample.target, 1.0 if sample.weight > 0 else 0.0)


cdef inline Cell cell_of(Sample sample, Grid grid) noexcept nogil:
    """All zeros for a row of no weight."""
    cdef double rows = 1.0 if sample.weight > 0 else 0.0
    cdef double weight = max(on_grid(sample.weight, grid.powers.weight), grid.steps.weight)
    cdef double term = on_grid(sample.weight * sample.target, grid.powers.sum)
    return Cell(
        weight * rows, term, on_grid(term * term / weight, grid.powers.squares),
        on_grid(rows + fabs(term) * grid.per_absolute, grid.powers.count),
    )
