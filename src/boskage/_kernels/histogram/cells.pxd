# Sums over rows that are exact, and so the same in any order.
#
# Each row's terms are rounded to a multiple of the last bit of their total over all rows. Then no
# addition or subtraction rounds, threads can share rows freely, and a child's sums are exactly its
# parent's less its sibling's.

from libc.math cimport fabs, floor, frexp, ldexp

from ..criteria.criterion cimport Sample

ctypedef struct Cell:
    double weight
    double sum  # of weight * target
    double squares  # of weight * target**2
    double count  # the number of rows, plus a fraction that tells the sum of |weight * target|

ctypedef struct Grid:
    Cell tops  # powers of two, above the totals of all rows
    Cell steps  # their last bits
    double per_absolute


cdef inline Cell plus(Cell a, Cell b) noexcept nogil:
    return Cell(a.weight + b.weight, a.sum + b.sum, a.squares + b.squares, a.count + b.count)


cdef inline Cell minus(Cell a, Cell b) noexcept nogil:
    return Cell(a.weight - b.weight, a.sum - b.sum, a.squares - b.squares, a.count - b.count)


cdef inline double rows_in(Cell cell) noexcept nogil:
    return floor(cell.count)


cdef inline double most_absolute(Cell cell, Grid grid) noexcept nogil:
    """No less than the sum of the rows' |weight * target|."""
    return (cell.count - rows_in(cell) * (1 - grid.steps.count)) * 2 * grid.tops.sum


cdef inline double most_squares(Cell cell, Grid grid) noexcept nogil:
    return cell.squares * (1 + 1e-14) + cell.count * grid.steps.squares


cdef inline double centred_squares(Cell cell, double centre) noexcept nogil:
    """The sum of weight * (target - centre)**2."""
    return cell.squares - centre * (2 * cell.sum - centre * cell.weight)


cdef inline double top_for(double total) noexcept nogil:
    cdef int exponent
    frexp(max(2 * total, 1e-280), &exponent)
    return ldexp(1, exponent)


cdef inline Grid grid_for(Cell sizes) noexcept nogil:
    """`sizes` are the totals of the rows' absolute terms, and their number."""
    cdef double last_bit = ldexp(1, -52)
    cdef Cell tops = Cell(
        top_for(sizes.weight), top_for(sizes.sum), top_for(sizes.squares), top_for(sizes.count)
    )
    cdef Cell steps = Cell(
        tops.weight * last_bit, tops.sum * last_bit, tops.squares * last_bit, tops.count * last_bit
    )
    return Grid(tops, steps, 0.5 / tops.sum)


cdef inline double on_grid(double term, double top) noexcept nogil:
    return (term + 1.5 * top) - 1.5 * top


cdef inline Cell sizes_of(Sample sample) noexcept nogil:
    cdef double term = sample.weight * sample.target
    return Cell(sample.weight, fabs(term), term * sample.target, 1.0 if sample.weight > 0 else 0.0)


cdef inline Cell cell_of(Sample sample, Grid grid) noexcept nogil:
    """All zeros for a row of no weight."""
    cdef double rows = 1.0 if sample.weight > 0 else 0.0
    cdef double weight = max(on_grid(sample.weight, grid.tops.weight), grid.steps.weight)
    cdef double term = on_grid(sample.weight * sample.target, grid.tops.sum)
    return Cell(
        weight * rows, term, on_grid(term * term / weight, grid.tops.squares),
        on_grid(rows + fabs(term) * grid.per_absolute, grid.tops.count),
    )
