from libc.float cimport DBL_MAX
from libc.math cimport INFINITY

from .base cimport LANES, intp, random_share, u32, u64
from .columns cimport Column
from .cuts cimport MISSING_GO_LEFT, MISSING_GO_RIGHT, NONE_MISSING, Missing, Split
from .response cimport View
from .scan cimport PANEL_CELLS, Scanner

ctypedef struct Drawn:
    bint varies
    double threshold
    Missing missing

ctypedef struct Draws:
    # Up to LANES dense columns of numbers, and the random cut of each.
    intp n_lanes
    const Column* columns[LANES]
    u64 seeds[LANES]
    Drawn cuts[LANES]
    double gains[LANES]


cdef void try_draws(
    Scanner* scanner, const View* view, double* values, Draws* draws
) noexcept nogil
cdef void mark_right(const double* values, intp n, const Split* split, u32* keys) noexcept nogil


cdef inline bint fits_draws(const View* view) noexcept nogil:
    return (
        not view.monotonic and view.responses.scorer.score_panel != NULL
        and 2 * view.n_sides * LANES <= PANEL_CELLS
    )


cdef inline Drawn draw_cut(double low, double high, bint any_missing, u64 seed) noexcept nogil:
    """A threshold drawn uniformly, and a side for missing values."""
    cdef double share = random_share(&seed)
    cdef Drawn cut = Drawn(low < high or (low == high and any_missing), 0, NONE_MISSING)
    cut.threshold = max(low, -DBL_MAX) * (1 - share) + min(high, DBL_MAX) * share
    if not low <= cut.threshold < high:
        cut.threshold = low
    if any_missing:
        cut.missing = MISSING_GO_RIGHT if random_share(&seed) < 0.5 else MISSING_GO_LEFT
        if low == high:
            cut.threshold, cut.missing = INFINITY, MISSING_GO_RIGHT
    return cut
