"""Find a node's best split among the features that it draws."""

from libc.math cimport fabs

from ..common.threads cimport ThreadPool
from ..common.tolerances cimport GAIN_TOLERANCE
from ..common.types cimport OK, Status, intp, padded, u64
from ..criteria.criterion cimport NO_TIE, NodeView
from ..data.feature_sampler cimport FeatureSampler, draw_until, move_in_pool, start_draws
from .cuts cimport Split
from .search cimport Candidates, batch_size, flush_lanes, has_free_lanes, try_features
from .worker cimport Task, TreeParameters, Worker, best_of, spend

ctypedef struct Round:
    # A range of the drawn features to try. The other threads' workers follow the leader in memory.
    Worker* leader
    intp first
    intp end
    intp batch  # candidates to a thread at a time
    intp wanted  # more features that vary
    u64 seed


cdef Status search(Worker* worker, Task* task, bint parallel, const Split** best) noexcept nogil:
    """Where all cuts may gain the same, search again for the most even one.

    The lowest of those cuts would split off a row at a time, which takes quadratic time.
    """
    cdef NodeView* view = &worker.view
    cdef Status status = try_rounds(worker, task, parallel, best)
    if status != OK or not may_all_tie(best[0], view):
        return status
    cdef Split first = best[0][0]
    if first.gain <= GAIN_TOLERANCE * view.max_gain:
        first.gain = first.net_gain = 0  # or rounding would decide which leaf is split next
    view.tied_gain = max(first.gain - GAIN_TOLERANCE * view.max_gain, 0.0)
    view.tied_feature = first.feature
    status = try_rounds(worker, task, parallel, best)
    if best[0].net_gain >= 0:
        (<Split*>best[0]).gain, (<Split*>best[0]).net_gain = first.gain, first.net_gain
    return status


cdef inline bint may_all_tie(const Split* best, const NodeView* view) noexcept nogil:
    """Whether the best cut gains nothing, or what any does if each row has its own class."""
    cdef double tolerance = GAIN_TOLERANCE * view.max_gain
    return best.net_gain >= 0 and (
        best.gain <= tolerance
        or view.n_labels > 3 and view.responses.scorer.by_class
        and fabs(best.gain - view.n_responses / <double>view.responses.n_labels) <= tolerance
    )


cdef Status try_rounds(
    Worker* worker, Task* task, bint parallel, const Split** best
) noexcept nogil:
    """Draw and try features, in rounds, until enough of them have varied."""
    cdef const TreeParameters* parameters = &worker.problem.parameters
    cdef FeatureSampler* features = &worker.features
    cdef Round round = Round(
        worker, 0, 0, batch_size(&worker.searcher, task.n), parameters.max_features, task.seed
    )
    cdef intp i, n_workers = (<ThreadPool>worker.problem.threads).size if parallel else 1
    cdef intp size
    cdef Status status = OK
    start_draws(features, task.pool_size, round.wanted, parameters.shuffle, task.seed)
    for i in range(n_workers):
        worker[i].searcher.best.net_gain = -1
    if parallel:
        round.batch = min(round.batch, max(min(round.wanted, task.pool_size) // n_workers, 1))
    elif task.n == 2 and parameters.shuffle and not parameters.random_thresholds:
        round.batch = 1  # any feature that varies splits two rows perfectly
    while status == OK and round.wanted > 0 and round.first < features.pool_size:
        size = round.wanted
        if not parallel:
            size = padded(size) if has_free_lanes(&worker.searcher, &worker.view) else size
            size = min(size, round.batch)
        round.end = min(round.first + size, features.pool_size)
        draw_until(features, round.end)
        if parallel:
            i = (round.end - round.first - 1) // round.batch + 1
            status = (<ThreadPool>worker.problem.threads).run(try_batch, &round, i)
        else:
            status = try_batch(&round, 0, 0)
        for i in range(round.first, round.end):
            round.wanted -= worker.varies[i]
            if not worker.varies[i]:
                task.pool_size -= 1
                move_in_pool(features, features.drawn[i], task.pool_size)
        round.first = round.end
        if task.n == 2:
            flush_lanes(&worker.searcher, &worker.view)
        if parameters.shuffle and not parallel and is_perfect(&worker.searcher.best, &worker.view):
            break
    flush_lanes(&worker.searcher, &worker.view)
    best[0] = best_of(worker, n_workers)
    return status


cdef inline bint is_perfect(const Split* split, const NodeView* view) noexcept nogil:
    return split.net_gain >= view.max_gain * (1 - GAIN_TOLERANCE) and view.tied_gain == NO_TIE


cdef inline Status try_batch(void* context, intp index, int thread) noexcept nogil:
    cdef Round* round = <Round*>context
    cdef Worker* leader = round.leader
    cdef Worker* worker = leader + thread
    cdef intp first = round.first + index * round.batch
    cdef Candidates candidates = Candidates(
        leader.features.drawn + first, leader.features.priorities + first, leader.varies + first,
        min(round.batch, round.end - first), round.wanted, round.seed,
    )
    try_features(&worker.searcher, &leader.view, leader.partition.positions, &candidates)
    return spend(worker, (leader.view.n + 32) * candidates.count)
