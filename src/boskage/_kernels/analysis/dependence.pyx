"""Partial dependence: a sum of trees for every pair of a row and a point of a grid.

The rows and the points go down a tree together. A split on a feature of the grid divides the
points and sends all rows both ways, and any other split does the reverse. So a leaf is visited
once, with exactly the pairs that reach it.
"""

import numpy as np

from ..common.memory cimport Arena
from ..common.threads cimport ThreadPool
from ..common.types cimport INTERRUPTED, OK, Status, intp, u32
from ..predict.predictor cimport Predictor
from ..tree.nodes cimport FEATURE_MASK, Node, TreeView
from .row_sets cimport Rows, Term, partition, read_leaf

ctypedef struct Visit:
    const Node* node
    Rows rows
    Rows points

ctypedef struct Scratch:
    Visit* stack
    u32* rows
    u32* points
    Term* terms


def used_features(Predictor predictor, intp n_features):
    """The features that any tree splits on."""
    cdef const TreeView* tree
    cdef intp t, i
    cdef u32[::1] used = np.zeros(n_features, np.uint32)
    for t in range(predictor.n_trees):
        tree = predictor.trees + t
        for i in range(tree.n_nodes):
            used[tree.nodes[i].feature & FEATURE_MASK] |= tree.nodes[i].jump
    return np.flatnonzero(used)


cdef class GridSums:
    """`grid` is [feature, point]. `index` gives each feature's place in the grid, or else its place
    in X plus the number of features in the grid.
    """

    cdef Predictor predictor
    cdef ThreadPool threads
    cdef Arena arena
    cdef Scratch* scratch
    cdef const u32[::1] index
    cdef const double[:, ::1] grid
    cdef const double[:, ::1] X
    cdef const double[::1] weights
    cdef double[:, :, :, ::1] sums
    cdef bint by_row
    cdef intp block_rows

    def __init__(self, Predictor predictor, index, grid, intp n_columns, intp block_rows, threads):
        cdef intp t, most_nodes = 0
        self.predictor, self.threads, self.arena = predictor, threads, Arena()
        self.index, self.grid, self.block_rows = index, grid, block_rows
        for t in range(predictor.n_trees):
            most_nodes = max(most_nodes, predictor.trees[t].n_nodes)
        self.scratch = <Scratch*>self.arena.take(threads.size, sizeof(Scratch))
        for t in range(threads.size):
            self.scratch[t] = Scratch(
                <Visit*>self.arena.take(most_nodes // 2 + 1, sizeof(Visit)),
                <u32*>self.arena.take(block_rows, sizeof(u32)),
                <u32*>self.arena.take(grid.shape[1], sizeof(u32)),
                <Term*>self.arena.take(n_columns, sizeof(Term)),
            )

    def add(self, X, weights, sums):
        """Add to `sums[part, column, row, point]` for `X[feature, row]`.

        The trees are divided among the parts. What holds for all points is added to one more point
        alone. With `weights`, each block of rows has one row of `sums`, for its weighted sum.
        """
        self.X, self.sums, self.by_row = X, sums, weights is None
        if weights is not None:
            self.weights = weights
        n_blocks = (X.shape[1] + self.block_rows - 1) // self.block_rows
        self.threads.finish(add_block, <void*>self, len(sums) * n_blocks)


cdef Status add_block(void* context, intp task, int thread) noexcept nogil:
    return add_trees(<GridSums>context, task, thread)


cdef Status add_trees(GridSums self, intp task, int thread) noexcept nogil:
    cdef Scratch* scratch = self.scratch + thread
    cdef intp i, n_parts = self.sums.shape[0], n_points = self.grid.shape[1]
    cdef intp block = task // n_parts, part = task % n_parts, t = part
    cdef intp first = block * self.block_rows
    cdef Rows rows = Rows(scratch.rows, min(self.block_rows, self.X.shape[1] - first))
    while t < self.predictor.n_trees:
        if self.threads.stopped(thread):
            return INTERRUPTED
        for i in range(rows.n):
            rows.ids[i] = first + i
        for i in range(n_points):
            scratch.points[i] = i
        scratch.stack[0] = Visit(
            self.predictor.trees[t].nodes, rows, Rows(scratch.points, n_points)
        )
        add_tree(self, self.predictor.trees + t, scratch, part, block)
        t += n_parts
    return OK


cdef void add_tree(
    GridSums self, const TreeView* tree, Scratch* scratch, intp part, intp block
) noexcept nogil:
    """A subtree only reorders the ids that it is given, so its sibling can share them."""
    cdef intp place, n, n_left, n_waiting = 1, n_in_grid = self.grid.shape[0]
    cdef Visit visit
    cdef Visit* right
    while n_waiting:
        n_waiting -= 1
        visit = scratch.stack[n_waiting]
        while visit.node.jump:
            place = self.index[visit.node.feature & FEATURE_MASK]
            right = scratch.stack + n_waiting
            right[0] = Visit(visit.node + visit.node.jump + 1, visit.rows, visit.points)
            if place < n_in_grid:
                n = visit.points.n
                n_left = partition(visit.points, &self.grid[place, 0], visit.node, tree.levels)
                right.points = Rows(visit.points.ids + n_left, n - n_left)
                visit.points.n = n_left or n
            else:
                n = visit.rows.n
                n_left = partition(
                    visit.rows, &self.X[place - n_in_grid, 0], visit.node, tree.levels
                )
                right.rows = Rows(visit.rows.ids + n_left, n - n_left)
                visit.rows.n = n_left or n
            visit.node += visit.node.jump + (n_left == 0)
            n_waiting += (0 < n_left) & (n_left < n)
        add_leaf(self, tree, &visit, scratch.terms, part, block)


cdef inline void add_leaf(
    GridSums self, const TreeView* tree, const Visit* visit, Term* terms, intp part, intp block
) noexcept nogil:
    cdef u32 all_points = self.grid.shape[1]
    cdef Rows points = Rows(&all_points, 1) if visit.points.n == all_points else visit.points
    cdef intp i, k, n_terms = read_leaf(tree, visit.node, terms)
    cdef double weight = 0
    if self.by_row:
        for k in range(n_terms):
            for i in range(visit.rows.n):
                add_at(
                    &self.sums[part, terms[k].column, visit.rows.ids[i], 0], points, terms[k].value
                )
        return
    for i in range(visit.rows.n):
        weight += self.weights[visit.rows.ids[i]]
    for k in range(n_terms):
        add_at(&self.sums[part, terms[k].column, block, 0], points, weight * terms[k].value)


cdef inline void add_at(double* sums, Rows points, double value) noexcept nogil:
    cdef intp i
    for i in range(points.n):
        sums[points.ids[i]] += value
