from .base cimport intp, u8, u32, u64
from .columns cimport Table
from .cuts cimport MISSING_GO_RIGHT, Split
from .memory cimport Arena
from .response cimport View
from .searcher cimport Searcher

cdef enum:
    MAX_BATCH = 32

ctypedef struct Candidates:
    const u32* features
    u8* varies  # the result, for each
    intp count
    intp priority  # of the first, the others following; or -1 to prefer the lowest feature
    u64 seed


cdef int init_searcher(
    Searcher* searcher, Arena arena, const Table* table, intp n_outputs, intp n_classes
) except -1
cdef void try_features(
    Searcher* searcher, const View* view, const u32* positions, const Candidates* candidates
) noexcept nogil
cdef void conclude(Searcher* searcher, const View* view) noexcept nogil


cdef inline intp pitch_for(intp n) noexcept nogil:
    """The room that one feature's keys take: enough for whole vectors."""
    return ((n + 15) & ~15) + 48


cdef inline intp batch_size(const Searcher* searcher, intp n) noexcept nogil:
    return MAX_BATCH if MAX_BATCH * pitch_for(n) <= searcher.room else searcher.room // pitch_for(n)


cdef inline void mark_right(
    const double* values, intp n, const Split* split, u32* keys
) noexcept nogil:
    """Key 1 for the values that a random split sends right, and 0 for the others."""
    cdef double threshold = split.threshold
    cdef bint missing_right = split.missing == MISSING_GO_RIGHT
    cdef intp i
    for i in range(n):
        keys[i] = (values[i] > threshold) | (missing_right & (values[i] != values[i]))
