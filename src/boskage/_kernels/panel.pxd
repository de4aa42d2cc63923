from .base cimport LANES, intp, u32
from .response cimport View
from .scan cimport Cut, Scanner

cdef enum:
    PANEL_ROWS = 64

ctypedef struct Panel:
    # Up to LANES lists of keys below 2**31, for the same few rows.
    intp n_lanes
    const u32* keys[LANES]
    # The results: each lane's best gain, and how many rows that cut sends left.
    double gains[LANES]
    intp n_left[LANES]
    u32 places[LANES][PANEL_ROWS]


cdef void scan_panel(Scanner* scanner, const View* view, Panel* panel) noexcept nogil


cdef inline bint fits_panel(const View* view) noexcept nogil:
    return view.n <= PANEL_ROWS and not view.monotonic and view.responses.scorer.score_panel != NULL


cdef inline Cut cut_of_lane(const Panel* panel, intp lane, intp n) noexcept nogil:
    cdef u32 key = 0
    cdef intp i
    for i in range(n):
        key |= panel.keys[lane][i] & -<u32>(panel.places[lane][i] == panel.n_left[lane] - 1)
    return Cut(panel.gains[lane], key)
