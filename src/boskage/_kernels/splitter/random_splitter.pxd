from libc.float cimport DBL_MAX
from libc.math cimport INFINITY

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
        and 2 * view.n_sides * LANES <= LANE_CELLS
    )


cdef inline RandomCut draw_cut(double low, double high, bint any_missing, u64 seed) noexcept nogil:
    """A threshold drawn uniformly, and a side for missing values."""
    cdef double share = random_fraction(&seed)
    cdef RandomCut cut = RandomCut(low < high or (low == high and any_missing), 0, NONE_MISSING)
    cut.threshold = max(low, -DBL_MAX) * (1 - share) + min(high, DBL_MAX) * share
    if not low <= cut.threshold < high:
        cut.threshold = low
    if any_missing:
        cut.missing = MISSING_GO_RIGHT if random_fraction(&seed) < 0.5 else MISSING_GO_LEFT
        if low == high:
            cut.threshold, cut.missing = INFINITY, MISSING_GO_RIGHT
    return cut
