"""SHAP values of a sum of trees: size the threads' memory, and divide up the trees and the rows."""

from libc.math cimport ceil, sqrt

import numpy as np

from ..common.memory cimport Arena, address_of
from ..common.threads cimport ThreadPool
from ..common.types cimport INTERRUPTED, OK, Status, intp, u32
from ..predict.predictor cimport Predictor
from ..tree.nodes cimport FEATURE_MASK, Node, TreeView
from .shap_block cimport ROWS
from .shap_walk cimport Detail, Step, Sum, Walk, explain_tree

BLOCK_ROWS = ROWS

ctypedef struct Visit:
    const Node* node
    intp n_visited


cdef class TreeDetails:
    """What SHAP must know of the trees, whatever the rows.

    `rule(n)` gives the n points of a Gauss-Legendre rule on [0, 1] above their weights.
    """

    cdef readonly object features  # those that any tree uses
    cdef u32[::1] used_index
    cdef Predictor predictor
    cdef Arena arena
    cdef list quadrature_rules
    cdef Detail* details
    cdef intp depth, n_sums  # the most in any tree
    # Each thread's, while the trees are measured.
    cdef Visit** visits
    cdef u32** uses

    def __init__(self, Predictor predictor, trees, rule, ThreadPool threads):
        cdef intp t, n_features = trees[0].n_features
        cdef Arena scratch = Arena()
        cdef Detail* detail
        self.predictor, self.arena, self.quadrature_rules = predictor, Arena(), []
        self.details = <Detail*>self.arena.take(len(trees), sizeof(Detail))
        self.visits = <Visit**>scratch.take(threads.size, sizeof(Visit*))
        self.uses = <u32**>scratch.take(threads.size, sizeof(u32*))
        most_leaves = max([tree.n_leaves for tree in trees])
        for t in range(threads.size):
            self.visits[t] = <Visit*>scratch.take(most_leaves, sizeof(Visit))
            self.uses[t] = <u32*>scratch.take(n_features, sizeof(u32))
        self.used_index = used_index = np.zeros(n_features, np.uint32)
        threads.finish(measure_tree, <void*>self, len(trees))
        self.features = np.flatnonzero(used_index)
        used_index[self.features] = np.arange(len(self.features))

        for t, tree in enumerate(trees):
            detail = self.details + t
            detail.covers = <const double*>address_of(tree.weighted_n_node_samples)
            detail.n_points = count_points(detail.n_distinct)
            self.quadrature_rules.append(rule(detail.n_points))
            detail.rule = <const double*>address_of(self.quadrature_rules[t])
            self.depth = max(self.depth, detail.depth)
            n_terms = tree.values.size + tree.n_leaves * tree.n_outputs + len(tree.shares)
            self.n_sums = max(self.n_sums, min(n_terms, tree.n_classes.sum() * detail.depth))


cdef class Explainer:
    """Works out `n_columns` of the trees' sum, from `first_column` to the last."""

    cdef TreeDetails trees
    cdef ThreadPool threads
    cdef Arena arena
    cdef Walk** walks
    cdef const double[:, :, ::1] X
    cdef double[:, :, :, :, ::1] values

    def __init__(self, TreeDetails trees, intp first_column, intp n_columns, bint pairs, threads):
        cdef intp t
        cdef Walk* walk
        self.trees, self.threads, self.arena = trees, threads, Arena()
        self.walks = <Walk**>self.arena.take(threads.size, sizeof(Walk*))
        for t in range(threads.size):
            walk = self.walks[t] = <Walk*>self.arena.take(1, sizeof(Walk))
            walk.latest = <u32*>self.arena.take(len(trees.used_index), sizeof(u32))
            walk.path = <Step*>self.arena.take(trees.depth + 1, sizeof(Step))
            walk.innermost = <Sum**>self.arena.take(n_columns, sizeof(Sum*))
            walk.unused = <Sum*>self.arena.take(trees.n_sums, sizeof(Sum))
            walk.used_index = &trees.used_index[0]
            walk.first_column, walk.n_columns = first_column, n_columns
            walk.n_paired = len(trees.features) if pairs else 0

    def add(self, X, values):
        """Add to `values[part, block, feature, column, row]` for `X[block, feature, row]`.

        Both hold only the used features, and a block has BLOCK_ROWS rows or one. The trees are
        divided among the parts. With `pairs`, the features' axis is a flat square. Its diagonal
        gets the SHAP values, and a pair's interaction is divided between its two cells.
        """
        self.X, self.values = X, values
        self.threads.finish(explain_block, <void*>self, values.shape[0] * values.shape[1])


cdef intp count_points(intp n_features) noexcept:
    """n points are exact for 2n features. For d features beyond that, the integrand is at most
    cosh(s)^d on the Bernstein ellipse of radius e^s, so the error falls as exp(-2 n² / d).
    """
    return max(min((n_features + 1) // 2, <intp>ceil(sqrt(22.0 * n_features))), 1)


cdef Status measure_tree(void* context, intp t, int thread) noexcept nogil:
    """Find a tree's depth and the most features on a path, and mark the features that it uses."""
    cdef Detail* detail = (<TreeDetails>context).details + t
    cdef Visit* path = (<TreeDetails>context).visits[thread]
    cdef u32* uses = (<TreeDetails>context).uses[thread]
    cdef u32* used = &(<TreeDetails>context).used_index[0]
    cdef intp depth = 0, n_distinct = 0
    cdef const Node* node
    cdef u32 feature
    path[0] = Visit((<TreeDetails>context).predictor.trees[t].nodes, 0)
    while depth >= 0:
        node = path[depth].node
        feature = node.feature & FEATURE_MASK
        if node.jump == 0:
            detail.depth = max(detail.depth, depth)
            detail.n_distinct = max(detail.n_distinct, n_distinct)
            depth -= 1
        elif path[depth].n_visited == 2:
            uses[feature] -= 1
            n_distinct -= uses[feature] == 0
            depth -= 1
        else:
            if path[depth].n_visited == 0:
                n_distinct += uses[feature] == 0
                uses[feature] += 1
                if not used[feature]:  # needless writes would bounce the line between cores
                    used[feature] = True
            path[depth + 1] = Visit(node + node.jump + path[depth].n_visited, 0)
            path[depth].n_visited += 1
            depth += 1
    return OK


cdef Status explain_block(void* context, intp task, int thread) noexcept nogil:
    cdef Walk* walk = (<Explainer>context).walks[thread]
    cdef const TreeView* trees = (<Explainer>context).trees.predictor.trees
    cdef const Detail* details = (<Explainer>context).trees.details
    cdef intp n_parts = (<Explainer>context).values.shape[0]
    cdef intp block = task // n_parts, part = task % n_parts, t = part
    walk.X = &(<Explainer>context).X[block, 0, 0]
    walk.values = &(<Explainer>context).values[part, block, 0, 0, 0]
    walk.width = (<Explainer>context).X.shape[2]
    while t < (<Explainer>context).trees.predictor.n_trees:
        if not explain_tree(walk, trees + t, details + t, (<Explainer>context).threads, thread):
            return INTERRUPTED
        t += n_parts
    return OK
