"""The passes over all rows between two rounds of boosting that NumPy would make slow."""

import numpy as np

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

ctypedef struct Scores:
    bint squared  # or else the log loss
    const double* raw  # [column, row], as are the hessians and targets
    const double* labels
    const double* weights
    double* hessians
    double* targets
    double* losses  # by part
    intp n_columns
    intp n
    double damping


def advance(double[::1] raw, const u32[::1] leaves, const double[::1] steps, ThreadPool threads):
    """raw += steps[leaves]"""
    cdef Advance job = Advance(&raw[0], &leaves[0], &steps[0])
    with nogil:
        threads.run_ranges(advance_rows, &job, raw.shape[0], raw.shape[0] > 4 * PART)


cdef void advance_rows(void* context, intp start, intp end, int thread) noexcept nogil:
    cdef Advance job = (<Advance*>context)[0]
    cdef intp row
    for row in range(start, end):
        job.raw[row] += job.steps[job.leaves[row]]


def sum_by_leaf(const double[::1] values, const u32[::1] leaves, intp n_nodes):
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
    const double[::1] weights, double[:, ::1] hessians, double[:, ::1] targets, ThreadPool threads,
    double damping=1,
):
    """The weighted sum of the squared errors, or of the log losses. Fills in each row's Newton step
    and, for the log loss, its weight. The hessians of the log loss are multiplied by `damping`.

    There, one column of scores stands for the second of two classes, against a score of zero, and
    a label is the probability of that class.
    """
    cdef double[::1] losses = np.zeros((raw.shape[1] - 1) // PART + 1)
    cdef Scores scores = Scores(
        squared, &raw[0, 0], &labels[0], &weights[0], &hessians[0, 0], &targets[0, 0], &losses[0],
        raw.shape[0], raw.shape[1], damping,
    )
    with nogil:
        threads.run_ranges(score_parts, &scores, losses.shape[0], True)
    return float(np.sum(losses))


cdef void score_parts(void* context, intp first, intp end, int thread) noexcept nogil:
    cdef intp part
    for part in range(first, end):
        score_part((<Scores*>context)[0], part)


cdef void score_part(Scores scores, intp part) noexcept nogil:
    cdef double losses[BLOCK]
    cdef double total = 0
    cdef intp i, start = part * PART
    for i in range(BLOCK):
        losses[i] = 0
    while start < min((part + 1) * PART, scores.n):
        if scores.squared:
            square_block(scores, start, min(<intp>BLOCK, scores.n - start), losses)
        else:
            score_block(scores, start, min(<intp>BLOCK, scores.n - start), losses)
        start += BLOCK
    for i in range(BLOCK):
        total += losses[i]
    scores.losses[part] = total


cdef vectorised square_block(Scores scores, intp start, intp n, own_doubles losses) noexcept nogil:
    cdef double residual
    cdef intp i
    for i in range(n):
        scores.targets[start + i] = residual = scores.labels[start + i] - scores.raw[start + i]
        losses[i] += scores.weights[start + i] * (residual * residual)


cdef vectorised score_block(Scores scores, intp start, intp n, double* losses) noexcept nogil:
    cdef double tops[BLOCK]
    cdef double totals[BLOCK]
    cdef double own[BLOCK]
    cdef intp i, k, at, binary = scores.n_columns == 1
    cdef const double* labels = scores.labels + start
    cdef const double* weights = scores.weights + start
    for i in range(n):
        tops[i], totals[i], own[i] = 0 if binary else scores.raw[start + i], 0, 0
    for k in range(scores.n_columns):
        for i in range(n):
            tops[i] = max(tops[i], scores.raw[k * scores.n + start + i])
    for i in range(n * binary):
        totals[i] = fast_exp(-tops[i])
    for k in range(scores.n_columns):
        at = k * scores.n + start
        exponentiate(
            <double*>scores.raw + at, labels, k, binary, n, tops, scores.targets + at, totals, own,
        )
    for i in range(n):
        losses[i] += weights[i] * (fast_log(totals[i]) + (tops[i] - own[i]))
        totals[i] = 1 / totals[i]
    for k in range(scores.n_columns):
        at = k * scores.n + start
        differentiate(
            totals, labels, weights, k, binary, scores.damping, n, scores.targets + at,
            scores.hessians + at,
        )


cdef inline double membership(double label, double column, bint binary) noexcept nogil:
    return label if binary else 1.0 if label == column else 0.0


cdef inline void exponentiate(
    own_doubles raw, const double* labels, double label, bint binary, intp n, own_doubles tops,
    own_doubles powers, own_doubles totals, own_doubles own,
) noexcept nogil:
    cdef intp i
    for i in range(n):
        powers[i] = fast_exp(raw[i] - tops[i])
        totals[i] += powers[i]
        own[i] += raw[i] * membership(labels[i], label, binary)


cdef inline void differentiate(
    own_doubles per_total, const double* labels, const double* weights, double label,
    bint binary, double damping, intp n, own_doubles targets, own_doubles hessians,
) noexcept nogil:
    """`targets` start as the powers."""
    cdef double share, hessian
    cdef intp i
    for i in range(n):
        share = targets[i] * per_total[i]
        hessian = max(damping * share * (1 - share), LEAST_HESSIAN)
        targets[i] = (membership(labels[i], label, binary) - share) / hessian
        hessians[i] = weights[i] * hessian
