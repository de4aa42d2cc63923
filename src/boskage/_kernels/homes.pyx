"""The leaf of each training row, read off the row lists that growing a tree leaves behind."""

from libc.stdlib cimport calloc, free

from .base cimport OK, OUT_OF_MEMORY, Status, intp, u32
from .builder cimport Builder
from .sort cimport count_below
from .threads cimport Team
from .worker cimport PIECE_ROWS, Worker, rows_of

ctypedef struct Place:
    u32 start
    u32 depth

ctypedef struct Homing:
    const Worker* worker
    const Builder* tree
    Place* places
    u32* homes


cdef Status find_homes(const Worker* worker, const Builder* tree, u32* homes) noexcept nogil:
    cdef Homing homing = Homing(worker, tree, <Place*>calloc(tree.n_nodes, sizeof(Place)), homes)
    cdef Place place
    cdef intp node, left
    if homing.places == NULL:
        return OUT_OF_MEMORY
    for node in range(tree.n_nodes):
        place, left = homing.places[node], node + tree.nodes[node].jump
        if left != node:
            homing.places[left] = Place(place.start, place.depth + 1)
            homing.places[left + 1] = Place(place.start + tree.n_samples[left], place.depth + 1)
    (<Team>worker.problem.team).share(
        mark_rows, &homing, worker.problem.table.n_rows, tree.n_samples[0] > PIECE_ROWS
    )
    free(homing.places)
    return OK


cdef void mark_rows(void* context, intp start, intp end, int thread) noexcept nogil:
    """Threads take a range of rows, not of leaves, so that they share no cache line."""
    cdef Homing homing = (<Homing*>context)[0]
    cdef intp i, node, n
    cdef const u32* rows
    for node in range(homing.tree.n_nodes):
        if homing.tree.nodes[node].jump == 0:
            rows = rows_of(homing.worker, homing.places[node].depth, homing.places[node].start).rows
            n = homing.tree.n_samples[node]
            for i in range(count_below(rows, n, start), count_below(rows, n, end)):
                homing.homes[rows[i]] = node
