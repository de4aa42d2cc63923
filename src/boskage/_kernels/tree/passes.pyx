"""Passes over a grown tree. A parent always comes before its children."""

import numpy as np

from ..common.types cimport i64, intp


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
