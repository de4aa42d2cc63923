from ..common.memory cimport Arena
from ..common.types cimport intp, u8, u32, u64
from ..criteria.criterion cimport NodeView
from ..data.columns cimport Table
from .random_splitter cimport fits_random_lanes
from .searcher cimport Searcher

cdef enum:
    MAX_BATCH = 32

ctypedef struct Candidates:
    const u32* features
    const u32* priorities
    u8* varies  # the result, for each
    intp count
    intp wanted  # of those that vary; any more only fill lanes, and do not compete
    u64 seed


cdef int init_searcher(
    Searcher* searcher, Arena arena, const Table* table, intp n_outputs, intp n_classes
) except -1
cdef void try_features(
    Searcher* searcher, const NodeView* view, const u32* positions, const Candidates* candidates
) noexcept nogil
cdef void flush_lanes(Searcher* searcher, const NodeView* view) noexcept nogil


cdef inline intp pitch_for(intp n) noexcept nogil:
    """The length of one feature's array of keys: enough for whole vectors."""
    return ((n + 15) & ~15) + 48


cdef inline intp batch_size(const Searcher* searcher, intp n) noexcept nogil:
    if MAX_BATCH * pitch_for(n) <= searcher.capacity:
        return MAX_BATCH
    return searcher.capacity // pitch_for(n)


cdef inline bint has_free_lanes(const Searcher* searcher, const NodeView* view) noexcept nogil:
    """Whether a vector's worth of candidates costs no more than one."""
    return (
        searcher.random and fits_random_lanes(view) and searcher.table.most_levels == 0
        and searcher.table.row_starts == NULL
    )
