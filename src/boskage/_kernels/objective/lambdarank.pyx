"""Each query's NDCG, and its gradients in LambdaMART (Burges, 2010).

Rows with equal scores count as if in every order with equal chance, so the order in which the rows
are given changes nothing.
"""

import numpy as np

from ..common.fast_math cimport fast_exp, fast_log
from ..common.sort cimport index_of, key_of, sort_wide, wide_key
from ..common.threads cimport ThreadPool
from ..common.types cimport OK, SLACK, Status, intp, u32, u64, vectorised

# Keeps the weight of a pair finite where its scores are equal.
cdef double LEAST_DISTANCE = 0.01

# Rows of one query with the same score and gain, which also have the same gradient.
ctypedef struct Runs:
    double* sizes
    double* scores
    double* gains
    double* discounts  # the mean over the ranks that the score takes up
    double* spreads  # the mean difference between the discounts of two such ranks
    double* gradients
    double* hessians

cdef enum:
    RUN_FIELDS = 7

ctypedef struct Ranking:
    const double* scores
    const u32* rows  # query after query, each by falling gain
    const double* gains  # in that order
    const intp* starts
    const double* discounts  # by rank
    intp ndcg_at
    intp truncation
    double* ndcg
    double* gradients  # or NULL
    double* hessians
    intp capacity  # of each scratch array
    u64* integers  # three scratch arrays for each thread
    double* numbers  # and those of its Runs


def score_queries(
    const double[::1] scores, const u32[::1] rows, const double[::1] gains, const intp[::1] starts,
    intp ndcg_at, ThreadPool threads, intp truncation=0, double[::1] gradients=None,
    double[::1] hessians=None,
):
    """The NDCG of each query's top `ndcg_at` rows, which is 1 if no row has any gain.

    `rows` lists the queries from their `starts`, each by falling gain, with `gains` to match.
    `gradients` and `hessians`, if given, are filled in from the pairs that have a row in the top
    `truncation`.
    """
    cdef intp capacity = np.diff(starts).max() + SLACK
    cdef double[::1] ndcg = np.empty(starts.shape[0] - 1)
    cdef double[::1] discounts = np.empty(capacity)
    cdef u64[::1] integers = np.zeros(threads.size * 3 * capacity, np.uint64)
    cdef double[::1] numbers = np.empty(threads.size * RUN_FIELDS * capacity)
    cdef intp rank
    for rank in range(capacity):
        discounts[rank] = fast_log(2) / fast_log(rank + 2)
    cdef Ranking job = Ranking(
        &scores[0], &rows[0], &gains[0], &starts[0], &discounts[0], ndcg_at, truncation, &ndcg[0],
        NULL, NULL, capacity, &integers[0], &numbers[0],
    )
    if gradients is not None:
        job.gradients, job.hessians = &gradients[0], &hessians[0]
    threads.finish(score_query, &job, ndcg.shape[0])
    return np.asarray(ndcg)


cdef Status score_query(void* context, intp query, int thread) noexcept nogil:
    cdef Ranking job = (<Ranking*>context)[0]
    cdef intp i, n = job.starts[query + 1] - job.starts[query]
    cdef u64* keys = job.integers + thread * 3 * job.capacity
    cdef u64* order = keys + job.capacity
    job.rows += job.starts[query]
    job.gains += job.starts[query]
    job.numbers += thread * RUN_FIELDS * job.capacity
    for i in range(n):
        keys[i] = wide_key(-job.scores[job.rows[i]])
    sort_wide(keys, n, order, order + job.capacity)
    cdef double ideal = ideal_dcg(&job, min(n, job.ndcg_at))
    job.ndcg[query] = dcg(&job, order, n) / ideal if ideal else 1
    if job.gradients:
        fill_gradients(&job, order, n)
    return OK


cdef inline intp end_of_tie(const u64* order, intp start, intp n) noexcept nogil:
    cdef intp end = start + 1
    while end < n and key_of(order[end]) == key_of(order[start]):
        end += 1
    return end


cdef inline double ideal_dcg(const Ranking* job, intp n) noexcept nogil:
    cdef double total = 0
    cdef intp rank
    for rank in range(n):
        total += job.gains[rank] * job.discounts[rank]
    return total


cdef inline double dcg(const Ranking* job, const u64* order, intp n) noexcept nogil:
    cdef double gain, discount, total = 0
    cdef intp rank, end, start = 0
    while start < min(n, job.ndcg_at):
        end = end_of_tie(order, start, n)
        gain = discount = 0
        for rank in range(start, end):
            gain += job.gains[index_of(order[rank])]
            discount += job.discounts[rank] * (rank < job.ndcg_at)
        total += gain / (end - start) * discount
        start = end
    return total


cdef void fill_gradients(const Ranking* job, const u64* order, intp n) noexcept nogil:
    cdef double* room = job.numbers
    cdef intp size = job.capacity
    cdef Runs runs = Runs(
        room, room + size, room + 2 * size, room + 3 * size, room + 4 * size, room + 5 * size,
        room + 6 * size,
    )
    cdef intp run, row, _, n_top = 0, rank = 0
    cdef intp n_runs = find_runs(job, order, n, runs, &n_top)
    cdef double total = 0, scale = 0
    if job.gains[0] > job.gains[n - 1]:
        add_pairs(runs, n_runs, n_top, &total)
        scale = 1 / ideal_dcg(job, min(n, job.truncation))
        total *= scale
        # A query's pull grows only with the logarithm of its pairs', so that long ones do not rule.
        scale *= (fast_log(1 + total) / total if total > 1e-8 else 1) / fast_log(2)
    for run in range(n_runs):
        for _ in range(<intp>runs.sizes[run]):
            row = job.rows[index_of(order[rank])]
            job.gradients[row] = scale * runs.gradients[run]
            job.hessians[row] = scale * runs.hessians[run]
            rank += 1


cdef inline intp find_runs(
    const Ranking* job, const u64* order, intp n, Runs runs, intp* n_top
) noexcept nogil:
    """Return their number. The first `n_top` have scores that reach the top `truncation` ranks."""
    cdef intp rank, end, place, start = 0, run = -1
    cdef double discount, spread, size
    while start < n:
        end = end_of_tie(order, start, n)
        size, discount, spread = end - start, 0, 0
        for rank in range(start, end):
            discount += job.discounts[rank]
            # It is the greater in its pairs with later ranks, and the lesser in the others.
            spread += job.discounts[rank] * ((end - 1 - rank) - (rank - start))
        for rank in range(start, end):
            place = index_of(order[rank])
            if rank == start or job.gains[place] != runs.gains[run]:
                run += 1
                runs.scores[run], runs.gains[run] = job.scores[job.rows[place]], job.gains[place]
                runs.discounts[run] = discount / size
                runs.spreads[run] = 2 * spread / max(size * (size - 1), 1.0)
                runs.sizes[run] = runs.gradients[run] = runs.hessians[run] = 0
            runs.sizes[run] += 1
        if start < job.truncation:
            n_top[0] = run + 1
        start = end
    return run + 1


cdef vectorised add_pairs(Runs runs, intp n_runs, intp n_top, double* total) noexcept nogil:
    """Sum the derivatives of each pair's logistic loss, times the change in DCG if it swapped.

    `total` gets the sum of the gradients' sizes, over both rows of all pairs.
    """
    cdef intp i, j
    cdef double distance, difference, swap, weight, odds, in_order, pull, curvature
    cdef bint all_tied = runs.scores[0] == runs.scores[n_runs - 1]
    for i in range(n_top):
        for j in range(i + 1, n_runs):
            difference = runs.gains[i] - runs.gains[j]
            if difference == 0:
                continue
            distance = runs.scores[i] - runs.scores[j]
            swap = runs.discounts[i] - runs.discounts[j] if distance else runs.spreads[i]
            # Pairs that a small step can swap count most.
            weight = swap * abs(difference) / (1 if all_tied else LEAST_DISTANCE + distance)
            odds = fast_exp(-distance)
            in_order = 1 / (1 + odds)
            pull = weight * in_order * (odds if difference > 0 else -1)
            curvature = weight * odds * in_order * in_order
            runs.gradients[i] -= pull * runs.sizes[j]
            runs.gradients[j] += pull * runs.sizes[i]
            runs.hessians[i] += curvature * runs.sizes[j]
            runs.hessians[j] += curvature * runs.sizes[i]
            total[0] += 2 * abs(pull) * runs.sizes[i] * runs.sizes[j]
