"""Minimal cost-complexity pruning in O(n log n).

The least cost of a subtree is piecewise linear in alpha. Working upwards, each node merges its
children's breakpoints, kept in heaps, and absorbs those that lie beyond its own.
"""

import numpy as np

from ..common.memory cimport Arena
from ..common.types cimport i64, intp

ctypedef struct Link:
    # Collapsing a node adds `cost` and removes `leaves`. Also a node of a skew heap.
    double alpha
    double cost
    double leaves
    Link* left
    Link* right


cdef Link* merge(Link* a, Link* b) noexcept nogil:
    cdef Link* root = NULL
    cdef Link** tail = &root
    while a != NULL and b != NULL:
        if b.alpha > a.alpha:
            a, b = b, a
        tail[0] = a
        tail = &a.left
        a.right, a = a.left, a.right
    tail[0] = a if a != NULL else b
    return root


def collapse_alphas(const i64[::1] children_left, const double[::1] costs):
    """For each node the least alpha at which it is no longer split, and its step in the path.

    The step is the cost that collapsing it adds, or -1 if an ancestor collapses first.
    """
    cdef intp node, child, n = costs.shape[0]
    cdef Arena arena = Arena()
    cdef Link* links = <Link*>arena.take(n, sizeof(Link))
    cdef Link** heaps = <Link**>arena.take(n, sizeof(Link*))
    cdef Link* link
    cdef Link* heap
    result = np.zeros(n), np.full(n, -1.0)
    cdef double[::1] alphas = result[0], steps = result[1]
    for node in reversed(range(n)):
        child = children_left[node]
        if child < 0:
            continue
        link = &links[node]
        link.cost, link.leaves = max(costs[node] - costs[child] - costs[child + 1], 0.0), 1
        heap = merge(heaps[child], heaps[child + 1])
        while heap != NULL and heap.alpha >= link.cost / link.leaves:
            link.cost += heap.cost
            link.leaves += heap.leaves
            steps[heap - links] = -1
            heap = merge(heap.left, heap.right)
        alphas[node] = link.alpha = link.cost / link.leaves
        steps[node] = link.cost
        heaps[node] = merge(heap, link)
    for node in range(n):
        child = children_left[node]
        if child >= 0:
            alphas[child] = min(alphas[child], alphas[node])
            alphas[child + 1] = min(alphas[child + 1], alphas[node])
    return result
