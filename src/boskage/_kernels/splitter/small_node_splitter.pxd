from ..common.types cimport LANES, bit_length, intp, u32
from ..criteria.criterion cimport NodeView
from ..data.columns cimport Column, rank_at, word_at
from .cuts cimport MISSING_GO_LEFT, MISSING_GO_RIGHT, NONE_MISSING, Missing, Split
from .scan cimport LANE_CELLS, Scanner
from .sorting_network cimport MOST_PLACES, WIDTH

ctypedef struct SmallNodeSplitter:
    # Up to WIDTH features that wait to be tried on the same few rows.
    intp n_lanes
    u32* words  # [row, lane], as read from the ranks
    u32 shifts[WIDTH]
    u32 masks[WIDTH]
    u32 missing_last[WIDTH]  # 1 where missing values are to come last, and not first
    Missing missing[WIDTH]
    intp features[WIDTH]
    intp priorities[WIDTH]


cdef void scan_small_node(
    Scanner* scanner, const NodeView* view, SmallNodeSplitter* small, Split* best
) noexcept nogil


cdef inline bint is_small_node(const NodeView* view) noexcept nogil:
    return (
        view.n <= MOST_PLACES and view.n * view.n_labels * LANES <= LANE_CELLS
        and not view.monotonic and view.responses.scorer.score_totals != NULL
    )


cdef inline bint fits_lane(const Column* column, intp n) noexcept nogil:
    """A rank and a row's number must share 32 bits."""
    return not column.categorical and column.mask >> (32 - bit_length(n - 1)) == 0


cdef inline bint add_lane(
    SmallNodeSplitter* small, const Column* source, const u32* at, intp n, intp feature,
    intp priority
) noexcept nogil:
    """Give a feature a lane if it varies, and one more if values are missing."""
    cdef Column column = source[0]
    cdef u32* words = small.words + small.n_lanes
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
        assign_lane(small, &column, feature, priority, MISSING_GO_RIGHT)
        small.n_lanes += 1
    assign_lane(small, &column, feature, priority, MISSING_GO_LEFT if any_missing else NONE_MISSING)
    small.n_lanes += varies
    return varies


cdef inline void assign_lane(
    SmallNodeSplitter* small, const Column* column, intp feature, intp priority, Missing missing
) noexcept nogil:
    cdef intp lane = small.n_lanes
    small.shifts[lane], small.masks[lane] = column.shift, column.mask
    small.missing_last[lane], small.missing[lane] = missing == MISSING_GO_RIGHT, missing
    small.features[lane], small.priorities[lane] = feature, priority
