"""Rounded gradients only choose the splits. A grown tree's values come from the true ones."""

from libc.stdlib cimport calloc, free

from ..common.threads cimport ThreadPool
from ..common.types cimport OK, OUT_OF_MEMORY, Status, intp, u32, vectorised
from ..tree.builder cimport TreeBuilder
from .quantise cimport Gradients, count_parts

cdef enum:
    COPIES = 4  # of a leaf's sums, or neighbouring rows would wait for each other

ctypedef struct Refit:
    Gradients gradients
    const u32* leaves
    intp n_rows
    intp n_parts
    intp pitch
    Moments* moments  # [part, node, copy]


cdef Status refit_nodes(
    TreeBuilder* tree, const Gradients* gradients, const u32* leaves, intp n_rows,
    double l2, ThreadPool threads,
) noexcept nogil:
    """Give every node its weight, value and impurity. `leaves` is only read for weighted rows."""
    cdef Moments* moments = <Moments*>calloc(tree.n_nodes, sizeof(Moments))
    cdef Status status = OUT_OF_MEMORY
    if moments != NULL:
        status = sum_moments(gradients, leaves, n_rows, tree.n_nodes, threads, moments)
    if status == OK:
        fit_nodes(tree, moments, l2)
    free(moments)
    return status


cdef Status sum_moments(
    const Gradients* gradients, const u32* leaves, intp n_rows, intp n_nodes, ThreadPool threads,
    Moments* sums,
) noexcept nogil:
    """Add each row to the sums of its leaf."""
    cdef intp i, node, part, pitch = COPIES * (n_nodes + 1)  # with a gap between threads
    cdef intp n_parts = count_parts(n_rows // (1 + n_nodes // 256))
    cdef Moments* moments = <Moments*>calloc(n_parts * pitch, sizeof(Moments))
    cdef Refit refit = Refit(gradients[0], leaves, n_rows, n_parts, pitch, moments)
    if moments == NULL:
        return OUT_OF_MEMORY
    threads.run_ranges(sum_parts, &refit, n_parts, True)
    for part in range(n_parts):
        for node in range(n_nodes):
            for i in range(COPIES * node, COPIES * (node + 1)):
                sums[node] = plus(sums[node], moments[part * pitch + i])
    free(moments)
    return OK


cdef void fit_nodes(TreeBuilder* tree, Moments* moments, double l2) noexcept nogil:
    """From the moments of the leaves, which are added up into those of the other nodes."""
    cdef intp node, left
    cdef Moments own
    cdef double mean
    for node in range(tree.n_nodes - 1, -1, -1):
        left = node + tree.nodes[node].jump
        if left != node:
            moments[node] = plus(moments[left], moments[left + 1])
        own = moments[node]
        tree.weights[node], mean = own.hessian, own.gradient / own.hessian
        tree.values[node] = own.gradient / (own.hessian + l2)
        tree.impurities[node] = max(own.squares / own.hessian - mean * mean, 0.0)


cdef inline Moments plus(Moments a, Moments b) noexcept nogil:
    return Moments(a.hessian + b.hessian, a.gradient + b.gradient, a.squares + b.squares)


cdef void sum_parts(void* context, intp first, intp end, int thread) noexcept nogil:
    sum_rows((<Refit*>context)[0], first, end)


cdef vectorised sum_rows(Refit refit, intp first, intp end) noexcept nogil:
    cdef Moments* moments
    cdef Moments* leaf
    cdef double hessian, step
    cdef intp part, row
    for part in range(first, end):
        moments = refit.moments + part * refit.pitch
        for row in range(
            refit.n_rows * part // refit.n_parts, refit.n_rows * (part + 1) // refit.n_parts
        ):
            hessian, step = refit.gradients.hessians[row], refit.gradients.steps[row]
            if hessian > 0:
                leaf = moments + COPIES * <intp>refit.leaves[row] + (row & (COPIES - 1))
                leaf[0] = plus(leaf[0], Moments(hessian, hessian * step, hessian * step * step))
