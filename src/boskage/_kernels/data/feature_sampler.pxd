from ..common.memory cimport Arena
from ..common.types cimport intp, u32, u64

cdef enum:
    PERMUTATION_ROUNDS = 4

ctypedef struct Permutation:
    # Of the numbers up to `mask`. Each round multiplies, adds, and mixes high bits into low.
    u32 mask
    int shift
    u32 factors[PERMUTATION_ROUNDS]
    u32 terms[PERMUTATION_ROUNDS]

ctypedef struct FeatureSampler:
    # The features of the tree. A node's pool is the first so many: the rest are constant in it.
    u32* pool
    u32* pool_index  # of each number in the permutation's range
    # The current node's draws so far, and their ascending priorities if they are shuffled.
    u32* drawn
    u32* priorities
    intp n_drawn
    intp pool_size
    u32 next_priority
    Permutation permutation
    u64* entries
    u64* spare


cdef int init_feature_sampler(FeatureSampler* sampler, Arena arena, intp n_features) except -1
cdef intp fill_pool(FeatureSampler* sampler, const u32* features, intp n) noexcept nogil
cdef void start_draws(
    FeatureSampler* sampler, intp pool_size, intp wanted, bint shuffle, u64 seed
) noexcept nogil
cdef void draw_until(FeatureSampler* sampler, intp n_drawn) noexcept nogil


cdef inline void move_in_pool(FeatureSampler* sampler, u32 feature, intp index) noexcept nogil:
    """Exchange a feature with the one at this index."""
    cdef u32 other = sampler.pool[index], earlier = sampler.pool_index[feature]
    sampler.pool[earlier], sampler.pool_index[other] = other, earlier
    sampler.pool[index], sampler.pool_index[feature] = feature, index
