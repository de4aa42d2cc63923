"""Passes over a grown tree. A parent always comes before its children."""

from libc.math cimport INFINITY

import numpy as np

from ..common.memory cimport Arena, address_of
from ..common.types cimport i64, intp
from .monotonic cimport Bounds, bound_children, clip
from .nodes cimport FEATURE_MASK, Node


def sum_from_root(const i64[::1] parents, const i64[::1] terms):
    """For each node, the sum of the terms of its ancestors and itself."""
    result = np.array(terms)
    cdef i64[::1] sums = result
    cdef intp node
    for node in range(1, parents.shape[0]):
        sums[node] += sums[parents[node]]
    return result


def sum_from_leaves(const i64[::1] parents, double[:, ::1] values):
    """Add each node's row of `values` to those of all its ancestors."""
    cdef intp node, k
    for node in reversed(range(1, parents.shape[0])):
        for k in range(values.shape[1]):
            values[parents[node], k] += values[node, k]


def trace_paths(const i64[::1] parents, const i64[:] leaves, const i64[::1] ends):
    """The nodes from the root to each leaf in turn. The path to leaf i ends before `ends[i]`."""
    result = np.empty(ends[ends.shape[0] - 1], np.int64)
    cdef i64[::1] paths = result
    cdef intp i, at, node
    for i in range(leaves.shape[0]):
        node, at = leaves[i], ends[i]
        while node >= 0:
            at -= 1
            paths[at] = node
            node = parents[node]
    return result


def clip_to_bounds(nodes, const signed char[::1] directions, double[::1] values):
    """Make the nodes' values obey the features' monotonic constraints, in place."""
    cdef const Node* splits = <const Node*>address_of(nodes)
    cdef Arena arena = Arena()
    cdef Bounds* bounds = <Bounds*>arena.take(values.shape[0], sizeof(Bounds))
    cdef intp node, left
    bounds[0] = Bounds(-INFINITY, INFINITY)
    for node in range(values.shape[0]):
        values[node], left = clip(values[node], bounds[node]), node + splits[node].jump
        if left != node:
            bounds[left] = bounds[left + 1] = bounds[node]
            bound_children(
                directions[splits[node].feature & FEATURE_MASK], values[left], values[left + 1],
                &bounds[left], &bounds[left + 1],
            )
