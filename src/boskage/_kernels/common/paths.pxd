cpdef enum Path:
    SMALL_NODE
    WIDE_NETWORK
    FULL_LANES
    COMMON_KEY
    REFINED_BUCKETS
    RANDOM_LANES
    MERGED_ZEROS
    MERGED_LEVELS
    EVERY_SUBSET
    SORTED_POOL
    PACKED_RANKS
    HISTOGRAM_SPLIT
    BUNDLED_COLUMNS
    LISTED_COLUMNS
    VECTORISED_TRAVERSAL
    INTERLEAVED_TRAVERSAL
    SPARSE_TRAVERSAL
    N_PATHS

cdef bint taken[<int>N_PATHS]


cdef inline void note_path(Path path) noexcept nogil:
    if not taken[<int>path]:  # needless writes would bounce the cache line between cores
        taken[<int>path] = True
