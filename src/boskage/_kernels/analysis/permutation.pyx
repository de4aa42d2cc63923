"""How much a tree's out-of-bag loss increases when each feature in turns_right is shuffled.

The rows that a tree left out are put in a random ring, and each borrows from the next. A borrowed
value matters only from the first split that sends it the other way, so one descent finds all of a
row's detours, and only those are followed. As in `predict`, many descents step in turns_right.
"""

cimport cython
from libc.string cimport memset

import numpy as np

from ..common.memory cimport Arena
from ..common.threads cimport ThreadPool
from ..common.types cimport INTERRUPTED, OK, Number, Status, i64, intp, random_below, u8, u32, u64
from ..data.row_sampler cimport Sampler
from ..predict.predictor cimport Predictor
from ..predict.sparse_rows cimport SparseRows, read_csr, scatter_row
from ..tree.nodes cimport FEATURE_MASK, LEVEL_BITS, LEVEL_LIST, Node, Share, TreeView, goes_right

cdef enum:
    MAX_ROWS = 64  # in a block
    BLOCK_CELLS = 1 << 18
    STEPS = 3  # between two looks for the detours that have reached a leaf

ctypedef struct Detour:
    const Node* node
    u32 row  # in the block
    u32 feature  # the one that is borrowed

ctypedef struct Scratch:
    u32* ring
    u8* diverted  # [row in the block, feature]
    Detour* detours
    Detour* arrived
    double* buffer  # a block of sparse rows, made dense

ctypedef struct Block:
    const TreeView* tree
    const u32* ring  # from the block's first row on
    intp n_rows
    const char* rows[MAX_ROWS + 1]
    const Node* leaves[MAX_ROWS]


@cython.final
cdef class Shuffler:
    """The training data. X is a C-ordered float array or a CSR matrix.

    `truth[row, output]` is a number or, for classes, a column of the trees' shares, and then
    `outputs` gives the output of each such column.
    """

    cdef const double[:, ::1] truth
    cdef const double[::1] weights
    cdef const i64[::1] outputs
    cdef SparseRows sparse
    cdef object sparse_arrays
    cdef const u8[:, ::1] dense
    cdef bint is_sparse, is_float32
    cdef intp n_features, block_size
    cdef ThreadPool threads
    cdef Arena arena
    cdef Scratch* scratch
    # Of the current call.
    cdef const TreeView* trees
    cdef Sampler sampler
    cdef const u64[::1] seeds
    cdef double[:, ::1] increases

    def __init__(self, X, truth, outputs, weights, ThreadPool threads):
        self.truth, self.outputs, self.weights, self.threads = truth, outputs, weights, threads
        self.n_features, self.is_sparse = X.shape[1], not isinstance(X, np.ndarray)
        if self.is_sparse:
            self.sparse_arrays = read_csr(X, &self.sparse)
        else:
            self.dense, self.is_float32 = X.view(np.uint8), X.itemsize == 4
        self.block_size = min(max(BLOCK_CELLS // self.n_features, 1), <intp>MAX_ROWS)
        self.arena = Arena()
        self.scratch = <Scratch*>self.arena.take(threads.size, sizeof(Scratch))
        cdef intp thread, n_cells = (self.block_size + 1) * self.n_features
        for thread in range(threads.size):
            self.scratch[thread] = Scratch(
                <u32*>self.arena.take(len(weights), sizeof(u32)),
                <u8*>self.arena.take(n_cells, sizeof(u8)),
                <Detour*>self.arena.take(n_cells, sizeof(Detour)),
                <Detour*>self.arena.take(n_cells, sizeof(Detour)),
                <double*>self.arena.take(n_cells * self.is_sparse, sizeof(double)),
            )

    def measure(self, Predictor predictor, intp first, Sampler sampler, seeds):
        """The rise in the mean loss, as [tree, feature], of the trees from `first` on that were
        drawn with these seeds. A tree that left out fewer than two rows gets NaN.
        """
        increases = np.zeros((len(seeds), self.n_features))
        self.trees, self.sampler = predictor.trees + first, sampler
        self.seeds, self.increases = seeds, increases
        self.threads.finish(measure_tree, <void*>self, len(seeds))
        return increases

    cdef Status measure_tree(self, intp t, int thread) noexcept nogil:
        cdef const Scratch* scratch = self.scratch + thread
        cdef intp i, n_detours, start = 0, n_rows = self.make_ring(self.seeds[t], scratch.ring)
        cdef double* increases = &self.increases[t, 0]
        cdef double total = 0
        cdef Block block
        memset(&block, 0, sizeof(Block))
        block.tree = self.trees + t
        while start < n_rows and n_rows > 1:
            block.ring, block.n_rows = scratch.ring + start, min(self.block_size, n_rows - start)
            self.find_rows(&block, scratch.buffer, False)
            if self.is_float32:
                n_detours = descend(<float>0, &block, scratch, self.n_features)
            else:
                n_detours = descend(<double>0, &block, scratch, self.n_features)
            total += self.score(&block, scratch, n_detours, increases)
            if self.is_sparse:
                self.find_rows(&block, scratch.buffer, True)
            if self.threads.stopped(thread):
                return INTERRUPTED
            start += block.n_rows
        for i in range(self.n_features):
            increases[i] /= total * self.truth.shape[1]
        return OK

    cdef intp make_ring(self, u64 seed, u32* ring) noexcept nogil:
        """Shuffle the rows that were left out and have weight. The first follows the last again."""
        cdef intp row, i, other, n = 0
        cdef bint left_out
        self.sampler.draw(seed, ring)
        for row in range(self.weights.shape[0]):
            left_out = (ring[row] == 0) & (self.weights[row] > 0)
            ring[n] = row
            n += left_out
        seed = ~seed  # a stream other than the draw's
        for i in range(1, n):
            other = random_below(&seed, i + 1)
            ring[i], ring[other] = ring[other], ring[i]
        ring[n] = ring[0]
        return n

    cdef void find_rows(self, Block* block, double* buffer, bint clear) noexcept nogil:
        cdef intp i, row
        for i in range(block.n_rows + 1):
            row = block.ring[i]
            if not self.is_sparse:
                block.rows[i] = <const char*>&self.dense[row, 0]
                continue
            scatter_row(self.sparse, row, buffer, clear)
            block.rows[i] = <const char*>buffer
            buffer += self.n_features

    cdef double score(
        self, const Block* block, const Scratch* scratch, intp n_detours, double* increases
    ) noexcept nogil:
        """Add what each detour costs to its feature, and return the weight of the block."""
        cdef double losses[MAX_ROWS]
        cdef double total = 0, loss
        cdef intp i, row
        cdef Detour detour
        for i in range(block.n_rows):
            losses[i] = self.loss(block.tree, block.leaves[i], block.ring[i])
            total += self.weights[block.ring[i]]
        for i in range(n_detours):
            detour = scratch.arrived[i]
            row = block.ring[detour.row]
            loss = self.loss(block.tree, detour.node, row)
            increases[detour.feature] += self.weights[row] * (loss - losses[detour.row])
            scratch.diverted[detour.row * self.n_features + detour.feature] = False
        return total

    cdef inline double loss(self, const TreeView* tree, const Node* leaf, intp row) noexcept nogil:
        """Squared error or, but for a constant, half of that of the class shares."""
        cdef const double* truth = &self.truth[row, 0]
        cdef const Share* share
        cdef double error, loss = 0
        cdef intp k
        if tree.n_values:
            for k in range(tree.n_values):
                error = tree.values[(leaf - tree.nodes) * tree.n_values + k] - truth[k]
                loss += error * error
            return loss
        share = tree.shares + leaf.first_share
        while True:
            k = self.outputs[share.column]
            loss += share.value * (share.value / 2 - (<intp>truth[k] == share.column))
            if share.last:
                return loss
            share += 1


cdef Status measure_tree(void* context, intp t, int thread) noexcept nogil:
    return (<Shuffler>context).measure_tree(t, thread)


cdef inline bint turns_right(const Node* node, const u32* levels, double value) noexcept nogil:
    """`goes_right`, with a short cut for the commonest case."""
    if value == value and not node.feature & (LEVEL_BITS | LEVEL_LIST):
        return value > node.threshold
    return goes_right(node, levels, value)


cdef intp descend(
    Number kind, Block* block, const Scratch* scratch, intp n_features
) noexcept nogil:
    """Take each row to its leaf, and each of its detours to theirs. Returns how many there are."""
    cdef const Number** rows = <const Number**>block.rows
    cdef const u32* levels = block.tree.levels
    cdef Detour* detours = scratch.detours
    cdef u32 active[MAX_ROWS]
    cdef intp i, kept, n = block.n_rows, n_detours = 0
    cdef u32 row, feature
    cdef const Node* node
    cdef u8* diverted
    cdef bint own, borrowed
    for i in range(n):
        active[i], block.leaves[i] = i, block.tree.nodes
    while n:
        kept = 0
        for i in range(n):
            row = active[i]
            node = block.leaves[row]
            feature = node.feature & FEATURE_MASK
            own = turns_right(node, levels, rows[row][feature])
            borrowed = turns_right(node, levels, rows[row + 1][feature])
            diverted = scratch.diverted + row * n_features + feature
            detours[n_detours] = Detour(node + node.jump + borrowed, row, feature)
            n_detours += (own ^ borrowed) & ~diverted[0]
            diverted[0] |= own ^ borrowed
            block.leaves[row], active[kept] = node + node.jump + own, row
            kept += node.jump != 0
        n = kept
    follow(rows, levels, detours, n_detours, scratch.arrived)
    return n_detours


cdef inline void follow(
    const Number** rows, const u32* levels, Detour* detours, intp n, Detour* arrived
) noexcept nogil:
    cdef intp i, kept, _
    cdef u32 feature
    cdef Detour detour
    while n:
        for _ in range(STEPS):
            for i in range(n):
                detour = detours[i]
                feature = detour.node.feature & FEATURE_MASK
                detours[i].node += detour.node.jump + turns_right(
                    detour.node, levels, rows[detour.row + (feature == detour.feature)][feature]
                )
        kept = 0
        for i in range(n):
            detour = detours[i]
            detours[kept] = arrived[0] = detour
            kept += detour.node.jump != 0
            arrived += detour.node.jump == 0
        n = kept
