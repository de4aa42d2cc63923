from .base cimport LANES, bit_length, intp, u32
from .columns cimport Column, rank_at, word_at
from .cuts cimport MISSING_GO_LEFT, MISSING_GO_RIGHT, NONE_MISSING, Missing, Split
from .network cimport MOST_PLACES, WIDTH
from .response cimport View
from .scan cimport PANEL_CELLS, Scanner

ctypedef struct Panel:
    # Up to WIDTH features that wait to be tried on the same few rows.
    intp n_lanes
    u32* words  # [row, lane], as read from the ranks
    u32 shifts[WIDTH]
    u32 masks[WIDTH]
    u32 turns[WIDTH]  # 1 where missing values are to come last, and not first
    Missing missing[WIDTH]
    intp features[WIDTH]
    intp priorities[WIDTH]


cdef void scan_panel(Scanner* scanner, const View* view, Panel* panel, Split* best) noexcept nogil


cdef inline bint fits_panel(const View* view) noexcept nogil:
    return (
        view.n <= MOST_PLACES and view.n * view.n_sides * LANES <= PANEL_CELLS
        and not view.monotonic and view.responses.scorer.score_panel != NULL
    )


cdef inline bint fits_lane(const Column* column, intp n) noexcept nogil:
    """A rank and a row's number must share 32 bits."""
    return not column.categorical and column.mask >> (32 - bit_length(n - 1)) == 0


cdef inline bint join_panel(
    Panel* panel, const Column* source, const u32* at, intp n, intp feature, intp priority
) noexcept nogil:
    """Give a feature a lane if it varies, and one more if values are missing."""
    cdef Column column = source[0]
    cdef u32* words = panel.words + panel.n_lanes
    cdef u32 word, first = word_at(&column, at[0]), changes = 0
    cdef bint any_missing = False
    cdef intp i
    for i in range(n):
        words[i * WIDTH] = word = word_at(&column, at[i])
        changes |= word ^ first
    for i in range(n if column.has_missing else 0):
        words[i * WIDTH + 1] = words[i * WIDTH]
        any_missing |= rank_at(&column, at[i]) == 0
    cdef bint varies = (changes >> column.shift) & column.mask != 0
    if any_missing and varies:
        name_lane(panel, &column, feature, priority, MISSING_GO_RIGHT)
        panel.n_lanes += 1
    name_lane(panel, &column, feature, priority, MISSING_GO_LEFT if any_missing else NONE_MISSING)
    panel.n_lanes += varies
    return varies


cdef inline void name_lane(
    Panel* panel, const Column* column, intp feature, intp priority, Missing missing
) noexcept nogil:
    cdef intp lane = panel.n_lanes
    panel.shifts[lane], panel.masks[lane] = column.shift, column.mask
    panel.turns[lane], panel.missing[lane] = missing == MISSING_GO_RIGHT, missing
    panel.features[lane], panel.priorities[lane] = feature, priority
