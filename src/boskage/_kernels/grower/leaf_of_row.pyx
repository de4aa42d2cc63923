"""The leaf of each training row, read off the row lists that growing a tree leaves behind."""

from libc.stdlib cimport calloc, free

from ..common.sort cimport count_below
from ..common.types cimport OK, OUT_OF_MEMORY, Status, intp, u32
from ..finder.split_finder cimport SplitFinder
from ..splitter.worker cimport PIECE_ROWS
from ..tree.builder cimport TreeBuilder

cdef enum:
    CACHED_ROWS = 1 << 16

ctypedef struct Place:
    u32 start
    u32 depth

ctypedef struct LeafSearch:
    void* finder
    const TreeBuilder* tree
    Place* places
    u32* leaves


cdef Status find_leaves(SplitFinder finder, const TreeBuilder* tree, u32* leaves) noexcept nogil:
    cdef LeafSearch search = LeafSearch(
        <void*>finder, tree, <Place*>calloc(tree.n_nodes, sizeof(Place)), leaves
    )
    cdef Place place
    cdef intp node, left
    if search.places == NULL:
        return OUT_OF_MEMORY
    for node in range(tree.n_nodes):
        place, left = search.places[node], node + tree.nodes[node].jump
        if left != node:
            search.places[left] = Place(place.start, place.depth + 1)
            search.places[left + 1] = Place(place.start + tree.n_samples[left], place.depth + 1)
    finder.threads.run_ranges(mark_rows, &search, finder.n_rows, tree.n_samples[0] > PIECE_ROWS)
    free(search.places)
    return OK


cdef void mark_rows(void* context, intp start, intp end, int thread) noexcept nogil:
    """Threads take a range of rows, not of leaves, so that they share no cache line."""
    cdef LeafSearch search = (<LeafSearch*>context)[0]
    cdef intp size = max(<intp>CACHED_ROWS, 64 * search.tree.n_nodes)
    while start < end:  # in blocks that stay in cache while each leaf writes to them
        mark_block(search, start, min(start + size, end))
        start += size


cdef void mark_block(LeafSearch search, intp start, intp end) noexcept nogil:
    cdef intp i, node, n
    cdef const u32* rows
    for node in range(search.tree.n_nodes):
        if search.tree.nodes[node].jump == 0:
            rows = (<SplitFinder>search.finder).rows_at(
                search.places[node].depth, search.places[node].start
            )
            n = search.tree.n_samples[node]
            for i in range(count_below(rows, n, start), count_below(rows, n, end)):
                search.leaves[rows[i]] = node
