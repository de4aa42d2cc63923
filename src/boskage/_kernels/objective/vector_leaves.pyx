"""The passes over all columns of scores that one tree for all of them needs.

Hessians and Newton steps are [column, row].
"""

from libc.math cimport sqrt

import numpy as np

from ..common.threads cimport ThreadPool
from ..common.types cimport intp, own_doubles, random_fraction, u32, u64, vectorised

cdef enum:
    BLOCK = 512
    PARALLEL_CELLS = 1 << 15
    COPIES = 4  # of a leaf's sums, or neighbouring rows would wait for each other

ctypedef struct Columns:
    const double* hessians
    const double* steps
    intp count
    intp n_rows

ctypedef struct Projection:
    Columns columns
    const double* direction
    double* hessians
    double* steps

ctypedef struct Sums:
    double hessian
    double gradient

ctypedef struct Summing:
    Columns columns
    const u32* leaves
    intp n_nodes
    Sums* copies  # [thread, node, copy]
    Sums* sums  # [node, column]


def draw_direction(u64 seed, intp n_columns):
    """Of length 1, so that penalties and least weights keep their scale."""
    cdef double[::1] direction = np.zeros(n_columns)
    cdef double squares = 0
    cdef intp k, _
    for k in range(n_columns):
        for _ in range(4):  # near enough to a normal draw, with the same bits on every platform
            direction[k] += random_fraction(&seed) - 0.5
        squares += direction[k] * direction[k]
    for k in range(n_columns):
        direction[k] /= sqrt(squares)
    return direction.base


def project(
    const double[:, ::1] hessians, const double[:, ::1] steps, const double[::1] direction,
    ThreadPool threads,
):
    """Each row's hessian and Newton step along one direction in the space of the columns."""
    result = np.zeros((2, steps.shape[1]))
    cdef double[:, ::1] along = result
    cdef Columns columns = Columns(&hessians[0, 0], &steps[0, 0], steps.shape[0], steps.shape[1])
    cdef Projection job = Projection(columns, &direction[0], &along[0, 0], &along[1, 0])
    with nogil:
        threads.run_ranges(project_range, &job, columns.n_rows, is_large(columns))
    return result


cdef inline bint is_large(Columns columns) noexcept nogil:
    return columns.count * columns.n_rows > PARALLEL_CELLS


cdef void project_range(void* context, intp start, intp end, int thread) noexcept nogil:
    cdef const Projection* job = <Projection*>context
    while start < end:
        project_block(
            job.columns, job.direction, start, min(<intp>BLOCK, end - start),
            job.hessians + start, job.steps + start,
        )
        start += BLOCK


cdef vectorised project_block(
    Columns columns, const double* direction, intp start, intp n, own_doubles hessians,
    own_doubles steps,
) noexcept nogil:
    cdef intp i, k, at
    cdef double factor, hessian
    for k in range(columns.count):
        factor, at = direction[k], k * columns.n_rows + start
        for i in range(n):
            hessian = factor * columns.hessians[at + i]
            hessians[i] += factor * hessian
            steps[i] += hessian * columns.steps[at + i]
    for i in range(n):
        steps[i] /= hessians[i] if hessians[i] > 0 else 1


def sum_columns_by_leaf(
    const double[:, ::1] hessians, const double[:, ::1] steps, const u32[::1] leaves, intp n_nodes,
    ThreadPool threads,
):
    """Sums as [node, column, 2]: of the hessians, and of their products with the steps.

    Rows whose leaf is `n_nodes` are left out.
    """
    result = np.empty((n_nodes, steps.shape[0], 2))
    cdef double[:, :, ::1] sums = result
    cdef double[::1] copies = np.zeros(threads.size * (n_nodes + 2) * COPIES * 2)
    cdef Columns columns = Columns(&hessians[0, 0], &steps[0, 0], steps.shape[0], steps.shape[1])
    cdef Summing job = Summing(
        columns, &leaves[0], n_nodes, <Sums*>&copies[0], <Sums*>&sums[0, 0, 0]
    )
    with nogil:
        threads.run_ranges(sum_range, &job, columns.count, is_large(columns))
    return result


cdef void sum_range(void* context, intp first, intp end, int thread) noexcept nogil:
    cdef Summing job = (<Summing*>context)[0]
    cdef intp k
    for k in range(first, end):
        sum_column(job, k, job.copies + thread * (job.n_nodes + 2) * COPIES)


cdef vectorised sum_column(Summing job, intp k, Sums* copies) noexcept nogil:
    """`copies` are zero, and are left so."""
    cdef const double* hessians = job.columns.hessians + k * job.columns.n_rows
    cdef const double* steps = job.columns.steps + k * job.columns.n_rows
    cdef Sums* own
    cdef Sums total
    cdef intp i, row, node
    for row in range(job.columns.n_rows):
        own = copies + COPIES * <intp>job.leaves[row] + (row & (COPIES - 1))
        own[0] = Sums(own.hessian + hessians[row], own.gradient + hessians[row] * steps[row])
    for node in range(job.n_nodes):
        total = Sums(0, 0)
        for i in range(COPIES * node, COPIES * (node + 1)):
            total = Sums(total.hessian + copies[i].hessian, total.gradient + copies[i].gradient)
            copies[i] = Sums(0, 0)
        job.sums[node * job.columns.count + k] = total
