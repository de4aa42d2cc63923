# Which columns a node may split on.

from libc.string cimport memset

from ..common.types cimport intp, random_below, u8, u32, u64
from ..finder.interactions cimport Interactions, may_interact

ctypedef struct Candidates:
    const u32* columns  # that the tree may use
    intp n_columns
    intp n_all
    intp n_drawn  # for each node
    Interactions interactions


cdef inline bint is_limited(const Candidates* candidates) noexcept nogil:
    cdef intp most = min(candidates.n_columns, candidates.n_drawn)
    return candidates.interactions.n_words or most < candidates.n_all


cdef inline void draw_candidates(
    const Candidates* candidates, const u64* sets, u64 seed, u8* marks
) noexcept nogil:
    """Mark a uniform draw of the allowed columns, by selection sampling."""
    cdef intp i, column, n_left = 0, n_wanted = candidates.n_drawn
    memset(marks, 0, candidates.n_all)
    for i in range(candidates.n_columns):
        column = candidates.columns[i]
        marks[column] = may_interact(candidates.interactions, sets, column)
        n_left += marks[column]
    for column in range(candidates.n_all):
        if n_left > n_wanted and marks[column]:
            marks[column] = random_below(&seed, n_left) < n_wanted
            n_wanted -= marks[column]
            n_left -= 1
