"""The weighted quantile of each group of rows, by selection, in expected linear time."""

import numpy as np

from ..common.threads cimport ThreadPool
from ..common.types cimport OK, Status, intp, random_below, u32, u64

# A cumulative share this near to the one sought counts as equal to it.
cdef double TOLERANCE = 1e-11

ctypedef struct Weighted:
    double value
    double weight

ctypedef struct Part:
    intp n
    double weight

ctypedef struct Groups:
    Weighted* items  # group after group
    const intp* starts
    double* results
    double share
    double reach


def quantiles_by_group(
    const double[::1] values, const double[::1] weights, const u32[::1] groups, intp n_groups,
    double share, ThreadPool threads, double reach=0,
):
    """Each group's weighted quantile, midway between two values where either would do; or 0.

    With a `reach`, it then moves by the mean of the values' distances from it, clipped to that.
    """
    cdef intp row, group
    cdef intp[::1] starts = np.zeros(n_groups + 2, np.intp)
    cdef double[::1] room = np.empty(2 * values.shape[0]), results = np.zeros(n_groups)
    cdef Groups job = Groups(<Weighted*>&room[0], &starts[0], &results[0], share, reach)
    with nogil:
        # Counted two places on, so that filling a group leaves the start of the next in its place.
        for row in range(values.shape[0]):
            starts[<intp>groups[row] + 2] += weights[row] != 0
        for group in range(n_groups):
            starts[group + 2] += starts[group + 1]
        for row in range(values.shape[0]):
            if weights[row] != 0:
                group = groups[row]
                job.items[starts[group + 1]] = Weighted(values[row], weights[row])
                starts[group + 1] += 1
    threads.finish(fit_group, &job, n_groups)
    return np.asarray(results)


cdef Status fit_group(void* context, intp group, int thread) noexcept nogil:
    cdef Groups job = (<Groups*>context)[0]
    cdef Weighted* items = job.items + job.starts[group]
    cdef intp i, n = job.starts[group + 1] - job.starts[group]
    cdef double quantile, total = 0, pull = 0
    if n == 0:
        return OK
    for i in range(n):
        total += items[i].weight
    quantile = between(items, n, (job.share - TOLERANCE) * total, (job.share + TOLERANCE) * total)
    for i in range(n if job.reach else 0):
        pull += items[i].weight * min(max(items[i].value - quantile, -job.reach), job.reach)
    job.results[group] = quantile + pull / total
    return OK


cdef double between(Weighted* items, intp n, double low, double high) noexcept nogil:
    """Midway between the values at which the weight, in order, reaches `low` and `high`."""
    cdef u64 state = n
    cdef Part less, tied
    cdef double pivot, lower, upper, through
    cdef intp end
    while True:
        lower = upper = pivot = draw_pivot(items, n, &state)
        less = bring_forward(items, n, pivot, False)
        if less.n and high <= less.weight:
            n = less.n
            continue
        tied = bring_forward(items + less.n, n - less.n, pivot, True)
        end, through = less.n + tied.n, less.weight + tied.weight
        if end == n or low <= through:
            break
        items, n, low, high = items + end, n - end, low - through, high - through
    if less.n and low <= less.weight:
        lower = between(items, less.n, low, low)
    if end < n and high > through:
        upper = between(items + end, n - end, high - through, high - through)
    return lower / 2 + upper / 2


cdef inline double draw_pivot(const Weighted* items, intp n, u64* state) noexcept nogil:
    """The median of three values from random places, so that no usual order is slow."""
    cdef double a = items[random_below(state, n)].value
    cdef double b = items[random_below(state, n)].value
    cdef double c = items[random_below(state, n)].value
    return max(min(a, b), min(max(a, b), c))


cdef inline Part bring_forward(Weighted* items, intp n, double pivot, bint ties) noexcept nogil:
    """Move the values below the pivot to the front, without a branch. NaN counts as a tie."""
    cdef Part front = Part(0, 0)
    cdef Weighted item
    cdef intp i, moves
    for i in range(n):
        item = items[i]
        moves = (not item.value > pivot) if ties else item.value < pivot
        items[i] = items[front.n]
        items[front.n] = item
        front.n += moves
        front.weight += moves * item.weight
    return front
