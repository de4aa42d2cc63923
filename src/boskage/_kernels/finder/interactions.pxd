# Sets of columns that may meet on one path. A node has a bit for each set that holds all the
# columns on its own path, so the root has them all.

from libc.string cimport memset

from ..common.types cimport intp, u64

ctypedef struct Interactions:
    const u64* sets  # [column, word]: a bit for each set that holds the column
    intp n_words  # 0 if there is no constraint


cdef inline Interactions interactions_of(const u64[:, ::1] sets) noexcept:
    return Interactions(NULL, 0) if sets is None else Interactions(&sets[0, 0], sets.shape[1])


cdef inline void open_all_sets(Interactions interactions, u64* root) noexcept nogil:
    memset(root, 0xFF, interactions.n_words * sizeof(u64))


cdef inline void narrow_sets(
    Interactions interactions, const u64* parent, intp column, u64* child
) noexcept nogil:
    cdef intp i
    for i in range(interactions.n_words):
        child[i] = parent[i] & interactions.sets[column * interactions.n_words + i]


cdef inline bint may_interact(
    Interactions interactions, const u64* node, intp column
) noexcept nogil:
    cdef intp i
    for i in range(interactions.n_words):
        if node[i] & interactions.sets[column * interactions.n_words + i]:
            return True
    return interactions.n_words == 0
