from libc.math cimport INFINITY, fabs

from ..common.types cimport LANES, intp, random_fraction, u32, u64
from ..criteria.criterion cimport NodeView
from ..data.columns cimport Column
from .cuts cimport MISSING_GO_LEFT, MISSING_GO_RIGHT, NONE_MISSING, Missing, Split
from .scan cimport LANE_CELLS, Scanner

ctypedef struct RandomCut:
    bint varies
    double threshold
    Missing missing

ctypedef struct RandomCuts:
    # Up to LANES dense columns of numbers, and the random cut of each.
    intp n_lanes
    const Column* columns[LANES]
    u64 seeds[LANES]
    RandomCut cuts[LANES]
    double gains[LANES]


cdef void try_random_cuts(
    Scanner* scanner, const NodeView* view, double* values, RandomCuts* draws
) noexcept nogil
cdef void mark_right(const double* values, intp n, const Split* split, u32* keys) noexcept nogil


cdef inline bint fits_random_lanes(const NodeView* view) noexcept nogil:
    return (
        not view.monotonic and view.responses.scorer.score_totals != NULL
        and 2 * view.n_labels * LANES <= LANE_CELLS
    )


cdef inline RandomCut draw_cut(
    const double* values, intp n, intp stride, double low, double high, bint any_missing, u64 seed
) noexcept nogil:
    """A threshold drawn uniformly between the values' extremes, and a child for missing values."""
    cdef double fraction = random_fraction(&seed)
    cdef RandomCut cut = RandomCut(low < high or (low == high and any_missing), 0, NONE_MISSING)
    if any_missing:
        cut.missing = MISSING_GO_RIGHT if random_fraction(&seed) < 0.5 else MISSING_GO_LEFT
        if low == high:
            return RandomCut(True, INFINITY, MISSING_GO_RIGHT)
    if low == -INFINITY or high == INFINITY:
        narrow_to_finite(values, n, stride, &low, &high)
    cut.threshold = low * (1 - fraction) + high * fraction
    if not low <= cut.threshold < high:
        cut.threshold = low
    return cut


cdef inline void narrow_to_finite(
    const double* values, intp n, intp stride, double* low, double* high
) noexcept nogil:
    """Use the finite extremes if they differ. If not, a cut at `low` splits off infinities."""
    cdef double value, least = INFINITY, most = -INFINITY
    cdef intp i
    for i in range(n):
        value = values[i * stride]
        if fabs(value) < INFINITY:
            least, most = min(least, value), max(most, value)
    if least < most:
        low[0], high[0] = least, most
