"""The passes over all rows between two rounds of boosting that NumPy would make slow."""

import numpy as np

from libc.math cimport fabs

from ..common.fast_math cimport fast_exp, fast_log
from ..common.threads cimport ThreadPool
from ..common.types cimport intp, own_doubles, u32, vectorised

cdef enum:
    BLOCK = 256
    PART = 8 * BLOCK
    INTERLEAVED = 4

cdef double LEAST_HESSIAN = 1e-16

ctypedef struct Advance:
    double* raw
    const u32* leaves
    const double* steps
    intp n_columns
    intp n_rows
    intp n_nodes

ctypedef struct Scores:
    bint squared  # or else the log loss
    bint equal_weights
    const double* raw  # [column, row], as are the hessians and targets
    const double* labels
    const double* weights  # if they are equal, only a block of them
    double* hessians
    double* targets
    double* losses  # by part
    intp n_columns
    intp n
    double damping


def advance(
    double[:, ::1] raw, const u32[::1] leaves, const double[:, ::1] steps, ThreadPool threads
):
    """raw += steps[:, leaves]"""
    cdef Advance job = Advance(
        &raw[0, 0], &leaves[0], &steps[0, 0], raw.shape[0], raw.shape[1], steps.shape[1]
    )
    with nogil:
        threads.run_ranges(advance_rows, &job, job.n_rows, job.n_rows * job.n_columns > 4 * PART)


cdef void advance_rows(void* context, intp start, intp end, int thread) noexcept nogil:
    cdef Advance job = (<Advance*>context)[0]
    cdef intp row, _
    for _ in range(job.n_columns):
        for row in range(start, end):
            job.raw[row] += job.steps[job.leaves[row]]
        job.raw += job.n_rows
        job.steps += job.n_nodes


def sum_by_leaf(const double[:] values, const u32[::1] leaves, intp n_nodes):
    """np.bincount(leaves, values, n_nodes), without its passes to convert and check the leaves."""
    # Neighbouring rows often share a leaf, and would otherwise wait for each other's sums.
    cdef double[:, ::1] sums = np.zeros((n_nodes, INTERLEAVED))
    cdef double* cells = &sums[0, 0]
    cdef intp row
    with nogil:
        for row in range(values.shape[0]):
            cells[<intp>leaves[row] * INTERLEAVED + (row & (INTERLEAVED - 1))] += values[row]
    return np.asarray(sums).sum(axis=1)


def score_rows(
    bint squared, const double[:, ::1] raw, const double[::1] labels,
    row_weights, double[:, ::1] hessians, double[:, ::1] targets, ThreadPool threads,
    double damping=1,
):
    """The weighted sum of the squared errors, or of the log losses. Fills in each row's Newton step
    and, for the log loss, its weight. The hessians of the log loss are multiplied by `damping`.

    There, one column of scores stands for the second of two classes, against a score of zero, and
    a label is the probability of that class. Equal weights may be broadcast from one.
    """
    cdef bint equal_weights = row_weights.strides[0] == 0
    cdef const double[::1] weights = row_weights[:BLOCK].copy() if equal_weights else row_weights
    cdef double[::1] losses = np.zeros((raw.shape[1] - 1) // PART + 1)
    cdef Scores scores = Scores(
        squared, equal_weights, &raw[0, 0], &labels[0], &weights[0], &hessians[0, 0],
        &targets[0, 0], &losses[0], raw.shape[0], raw.shape[1], damping,
    )
    with nogil:
        threads.run_ranges(score_parts, &scores, losses.shape[0], True)
    return float(np.add.reduce(losses.base))


cdef inline const double* weights_from(Scores scores, intp start) noexcept nogil:
    return scores.weights if scores.equal_weights else scores.weights + start


cdef void score_parts(void* context, intp first, intp end, int thread) noexcept nogil:
    cdef intp part
    for part in range(first, end):
        score_part((<Scores*>context)[0], part)


cdef void score_part(Scores scores, intp part) noexcept nogil:
    cdef double losses[BLOCK]
    cdef double totals[BLOCK]
    cdef double products[BLOCK]
    cdef double total = 0
    cdef intp i, n, start = part * PART, end = min((part + 1) * PART, scores.n)
    cdef intp width = min(<intp>BLOCK, end - start)
    for i in range(width):
        losses[i], products[i] = 0, 1
    while start < end:
        n = min(<intp>BLOCK, end - start)
        if scores.squared:
            square_block(scores, start, n, losses)
        else:
            if scores.n_columns == 1:
                binary_block(scores, start, n, totals, losses)
            else:
                softmax_block(scores, start, n, totals, losses)
            if scores.equal_weights:  # one logarithm then serves a row of every block
                multiply(totals, n, products)
            else:
                add_logs(totals, scores.weights + start, n, losses)
        start += BLOCK
    if scores.equal_weights and not scores.squared:
        add_logs(products, scores.weights, width, losses)
    for i in range(width):
        total += losses[i]
    scores.losses[part] = total


cdef vectorised multiply(own_doubles factors, intp n, own_doubles products) noexcept nogil:
    cdef intp i
    for i in range(n):
        products[i] *= factors[i]


cdef vectorised add_logs(
    own_doubles values, const double* weights, intp n, own_doubles losses
) noexcept nogil:
    cdef intp i
    for i in range(n):
        losses[i] += weights[i] * fast_log(values[i])


cdef vectorised square_block(Scores scores, intp start, intp n, own_doubles losses) noexcept nogil:
    cdef const double* weights = weights_from(scores, start)
    cdef double residual
    cdef intp i
    for i in range(n):
        scores.targets[start + i] = residual = scores.labels[start + i] - scores.raw[start + i]
        losses[i] += weights[i] * (residual * residual)


cdef vectorised binary_block(
    Scores scores, intp start, intp n, own_doubles totals, own_doubles losses
) noexcept nogil:
    """As `softmax_block` of the scores 0 and raw, where the greater one's power is 1."""
    cdef const double* raw = scores.raw + start
    cdef const double* labels = scores.labels + start
    cdef const double* weights = weights_from(scores, start)
    cdef double powers[BLOCK]
    cdef double lesser
    cdef intp i
    for i in range(n):
        lesser = fast_exp(-fabs(raw[i]))
        totals[i] = 1 + lesser
        powers[i] = 1 if raw[i] > 0 else lesser
        losses[i] += weights[i] * (max(raw[i], 0.0) - raw[i] * labels[i])
    differentiate_binary(
        powers, totals, labels, weights, scores.damping, n, scores.targets + start,
        scores.hessians + start,
    )


cdef inline void differentiate_binary(
    own_doubles powers, own_doubles totals, const double* labels, const double* weights,
    double damping, intp n, own_doubles targets, own_doubles hessians,
) noexcept nogil:
    cdef double probability, hessian
    cdef intp i
    for i in range(n):
        probability = powers[i] * (1 / totals[i])
        hessian = max(damping * probability * (1 - probability), LEAST_HESSIAN)
        targets[i] = (labels[i] - probability) / hessian
        hessians[i] = weights[i] * hessian


cdef vectorised softmax_block(
    Scores scores, intp start, intp n, double* totals, double* losses
) noexcept nogil:
    """`totals` get each row's sum of powers, relative to its greatest. `losses` gain all of the
    log loss but the logarithm of that sum.
    """
    cdef double tops[BLOCK]
    cdef double own[BLOCK]
    cdef double per_total[BLOCK]
    cdef intp i, k, at
    cdef const double* labels = scores.labels + start
    cdef const double* weights = weights_from(scores, start)
    for i in range(n):
        tops[i], totals[i], own[i] = scores.raw[start + i], 0, 0
    for k in range(1, scores.n_columns):
        for i in range(n):
            tops[i] = max(tops[i], scores.raw[k * scores.n + start + i])
    for k in range(scores.n_columns):
        at = k * scores.n + start
        exponentiate(<double*>scores.raw + at, labels, k, n, tops, scores.targets + at, totals, own)
    for i in range(n):
        losses[i] += weights[i] * (tops[i] - own[i])
        per_total[i] = 1 / totals[i]
    for k in range(scores.n_columns):
        at = k * scores.n + start
        differentiate(
            per_total, labels, weights, k, scores.damping, n, scores.targets + at,
            scores.hessians + at,
        )


cdef inline void exponentiate(
    own_doubles raw, const double* labels, double label, intp n, own_doubles tops,
    own_doubles powers, own_doubles totals, own_doubles own,
) noexcept nogil:
    cdef intp i
    for i in range(n):
        powers[i] = fast_exp(raw[i] - tops[i])
        totals[i] += powers[i]
        own[i] += raw[i] * (1.0 if labels[i] == label else 0.0)


cdef inline void differentiate(
    own_doubles per_total, const double* labels, const double* weights, double label,
    double damping, intp n, own_doubles targets, own_doubles hessians,
) noexcept nogil:
    """`targets` start as the powers."""
    cdef double probability, hessian
    cdef intp i
    for i in range(n):
        probability = targets[i] * per_total[i]
        hessian = max(damping * probability * (1 - probability), LEAST_HESSIAN)
        targets[i] = ((1.0 if labels[i] == label else 0.0) - probability) / hessian
        hessians[i] = weights[i] * hessian
