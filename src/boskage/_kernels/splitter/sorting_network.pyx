"""Sort several short lists at once, one in each lane of a vector, by Batcher's odd-even merges.

A network compares the same places whatever the keys are, so it has no branch to mispredict. This
one works on sorted blocks of four places, two of which are merged in registers.
"""

from ..common.paths cimport WIDE_NETWORK, note_path
from ..common.types cimport intp, own_u32s, u16, u32, vectorised

cdef enum:
    BLOCK = 4
    MOST_BLOCKS = MOST_PLACES // BLOCK

ctypedef struct Pair:
    # Two blocks, as offsets into the keys.
    u16 first
    u16 second

cdef Pair pairs[1 << 12]
cdef intp starts[MOST_BLOCKS + 2]  # of the network for each number of blocks


cdef intp add_network(intp n, intp count) noexcept:
    """Merge runs of 1, 2, 4... blocks, each at gaps that halve. Return the new count of pairs."""
    cdef intp i, gap, run = 1
    while run < n:
        gap = run
        while gap:
            for i in range(n - gap):
                if (i & gap != 0) == (gap < run) and i ^ (i + gap) < 2 * run:
                    pairs[count] = Pair(i * BLOCK * WIDTH, (i + gap) * BLOCK * WIDTH)
                    count += 1
            gap //= 2
        run *= 2
    return count


cdef void make_networks() noexcept:
    cdef intp n
    for n in range(MOST_BLOCKS + 1):
        starts[n + 1] = add_network(n, starts[n])


make_networks()


cdef void sort_lanes(u32* keys, intp n, intp n_lanes) noexcept nogil:
    """Sort keys[place, lane] along its n places. It may overwrite the other places and lanes."""
    sort_vectors(keys, n, n_lanes)


cdef vectorised sort_vectors(u32* keys, intp n, intp n_lanes) noexcept nogil:
    cdef intp i, lane
    for i in range(n, n + BLOCK - 1):
        for lane in range(WIDTH):
            keys[i * WIDTH + lane] = 0xFFFFFFFFU
    if n_lanes <= WIDTH // 2:
        sort_blocks(keys, (n - 1) // BLOCK + 1, WIDTH // 2)
    else:
        note_path(WIDE_NETWORK)
        sort_blocks(keys, (n - 1) // BLOCK + 1, WIDTH)


cdef inline void sort_blocks(u32* keys, intp n_blocks, intp width) noexcept nogil:
    cdef intp i
    for i in range(n_blocks):
        sort_block(keys + i * BLOCK * WIDTH, width)
    for i in range(starts[n_blocks], starts[n_blocks + 1]):
        merge_blocks(keys + pairs[i].first, keys + pairs[i].second, width)


cdef inline void exchange(u32* keys, intp first, intp second) noexcept nogil:
    keys[first], keys[second] = min(keys[first], keys[second]), max(keys[first], keys[second])


cdef inline void sort_four(u32* keys, intp a, intp b, intp c, intp d) noexcept nogil:
    """Given that the first two are in order, and the last two."""
    exchange(keys, a, c)
    exchange(keys, b, d)
    exchange(keys, b, c)


cdef inline void sort_block(own_u32s block, intp width) noexcept nogil:
    cdef u32 keys[BLOCK]
    cdef intp i, lane
    for lane in range(width):
        for i in range(BLOCK):
            keys[i] = block[i * WIDTH + lane]
        exchange(keys, 0, 1)
        exchange(keys, 2, 3)
        sort_four(keys, 0, 1, 2, 3)
        for i in range(BLOCK):
            block[i * WIDTH + lane] = keys[i]


cdef inline void merge_blocks(own_u32s first, own_u32s second, intp width) noexcept nogil:
    cdef u32 keys[2 * BLOCK]
    cdef intp i, lane
    for lane in range(width):
        for i in range(BLOCK):
            keys[i], keys[BLOCK + i] = first[i * WIDTH + lane], second[i * WIDTH + lane]
        sort_four(keys, 0, 2, 4, 6)
        sort_four(keys, 1, 3, 5, 7)
        exchange(keys, 1, 2)
        exchange(keys, 3, 4)
        exchange(keys, 5, 6)
        for i in range(BLOCK):
            first[i * WIDTH + lane], second[i * WIDTH + lane] = keys[i], keys[BLOCK + i]
