"""The order in which a node tries features. Among equal gains, the lowest priority wins.

A node's seed picks a permutation of all features, and a feature's priority is its position in that.
So the order does not depend on which features are known to be constant, and sparse and dense tables
give the same tree. The permutation can be inverted, so a small pool costs little in a wide table.
"""

from libc.string cimport memcpy, memset

from ..common.memory cimport Arena
from ..common.paths cimport SORTED_POOL, note_path
from ..common.sort cimport entry, index_of, key_of, sort_entries
from ..common.types cimport bit_length, intp, next_random, u32, u64, vectorised

cdef enum:
    MIN_BITS = 4  # with fewer, the rounds favour some orders
    BLOCK = 1 << MIN_BITS
    NOT_IN_POOL = -1
    # In steps of the permutation:
    INVERSION_COST = 64
    SORTING_COST = 4  # of each feature


cdef int init_feature_sampler(FeatureSampler* sampler, Arena arena, intp n_features) except -1:
    cdef int n_bits = max(bit_length(n_features - 1), <int>MIN_BITS)
    sampler.permutation.mask, sampler.permutation.shift = (1U << n_bits) - 1, (n_bits + 1) // 2
    sampler.pool = <u32*>arena.take(n_features, sizeof(u32))
    sampler.pool_index = <u32*>arena.take(1 << n_bits, sizeof(u32))
    sampler.drawn = <u32*>arena.take(n_features, sizeof(u32))
    sampler.priorities = <u32*>arena.take(n_features, sizeof(u32))
    sampler.entries = <u64*>arena.take(n_features, sizeof(u64))
    sampler.spare = <u64*>arena.take(n_features, sizeof(u64))
    return 0


cdef intp fill_pool(FeatureSampler* sampler, const u32* features, intp n) noexcept nogil:
    """Start a tree on these features, and count the distinct ones."""
    cdef intp i, size = 0
    memset(sampler.pool_index, NOT_IN_POOL, (sampler.permutation.mask + 1) * sizeof(u32))
    for i in range(n):
        if sampler.pool_index[features[i]] == <u32>NOT_IN_POOL:
            sampler.pool[size], sampler.pool_index[features[i]] = features[i], size
            size += 1
    return size


cdef void start_draws(
    FeatureSampler* sampler, intp pool_size, intp wanted, bint shuffle, u64 seed
) noexcept nogil:
    """Start a node that expects to draw `wanted` features. Unshuffled, each is its own priority."""
    cdef Permutation* permutation = &sampler.permutation
    cdef u64 bits
    cdef intp i, sorting_cost = SORTING_COST * pool_size + INVERSION_COST
    sampler.pool_size = sampler.n_drawn = pool_size
    if not shuffle:
        memcpy(sampler.drawn, sampler.pool, pool_size * sizeof(u32))
        memcpy(sampler.priorities, sampler.pool, pool_size * sizeof(u32))
        return
    for i in range(PERMUTATION_ROUNDS):
        bits = next_random(&seed)
        permutation.factors[i], permutation.terms[i] = key_of(bits) | 1, index_of(bits)
    # A draw takes mask / pool_size steps, as it passes over the features outside the pool.
    if min(wanted, pool_size) * permutation.mask > pool_size * sorting_cost:
        note_path(SORTED_POOL)
        sort_pool(sampler)
    else:
        sampler.n_drawn = sampler.next_priority = 0


cdef void draw_until(FeatureSampler* sampler, intp n_drawn) noexcept nogil:
    """Have at least so many features drawn, which may not be more than the node's pool has."""
    while sampler.n_drawn < n_drawn:
        draw_block(sampler)


cdef vectorised draw_block(FeatureSampler* sampler) noexcept nogil:
    """Several steps of the permutation take no longer than one. Its range is whole blocks."""
    cdef u32 features[BLOCK]
    cdef FeatureSampler own = sampler[0]
    cdef intp n = own.n_drawn
    cdef u32 i
    for i in range(BLOCK):
        features[i] = permute(&own.permutation, own.next_priority + i)
    for i in range(BLOCK):
        own.drawn[n], own.priorities[n] = features[i], own.next_priority + i
        n += own.pool_index[features[i]] < own.pool_size
    sampler.n_drawn, sampler.next_priority = n, own.next_priority + BLOCK


cdef void sort_pool(FeatureSampler* sampler) noexcept nogil:
    """Draw the whole pool, by finding each feature's priority."""
    cdef Permutation inverse = sampler.permutation
    cdef intp i
    for i in range(PERMUTATION_ROUNDS):
        inverse.factors[i] = modular_inverse(inverse.factors[i])
    for i in range(sampler.pool_size):
        sampler.entries[i] = entry(unpermute(&inverse, sampler.pool[i]), sampler.pool[i])
    sort_entries(sampler.entries, sampler.pool_size, sampler.spare)
    for i in range(sampler.pool_size):
        sampler.drawn[i] = index_of(sampler.entries[i])
        sampler.priorities[i] = key_of(sampler.entries[i])


cdef inline u32 permute(const Permutation* permutation, u32 number) noexcept nogil:
    cdef intp i
    for i in range(PERMUTATION_ROUNDS):
        number = (number * permutation.factors[i] + permutation.terms[i]) & permutation.mask
        number ^= number >> permutation.shift
    return number


cdef inline u32 unpermute(const Permutation* inverse, u32 number) noexcept nogil:
    """Undo `permute`, given the inverses of its factors."""
    cdef intp i
    for i in reversed(range(PERMUTATION_ROUNDS)):
        number ^= number >> inverse.shift
        number = ((number - inverse.terms[i]) * inverse.factors[i]) & inverse.mask
    return number


cdef inline u32 modular_inverse(u32 odd) noexcept nogil:
    """Modulo 2**32, by Newton's method: 3 bits are right at first, and each step doubles them."""
    cdef u32 inverse = odd
    for _ in range(4):
        inverse *= 2 - odd * inverse
    return inverse
