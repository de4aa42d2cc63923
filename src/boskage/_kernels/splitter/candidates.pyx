"""Draw a node's candidate features, and have them tried."""

from ..common.threads cimport ThreadPool
from ..common.types cimport OK, Status, intp, padded, random_below, u32, u64
from ..criteria.criterion cimport NodeView
from .cuts cimport Split
from .search cimport Candidates, batch_size, flush_lanes, has_free_lanes, try_features
from .worker cimport Task, TreeParameters, Worker, best_of, spend

ctypedef struct Round:
    # A range of the pool to try. A threads's workers follow their leader in memory.
    Worker* leader
    intp first
    intp end
    intp batch  # candidates to a thread at a time
    intp n_tried
    u64 seed


cdef Status search(Worker* worker, Task* task, bint parallel, const Split** best) noexcept nogil:
    """Try features from the pool, in rounds, until enough of them have varied."""
    cdef const TreeParameters* parameters = &worker.problem.parameters
    cdef Round round = Round(worker, 0, 0, batch_size(&worker.searcher, task.n), 0, task.seed)
    cdef u32* pool = worker.pool
    cdef intp i, other, n_workers = (<ThreadPool>worker.problem.threads).size if parallel else 1
    cdef Status status = OK
    cdef u64 seed = task.seed
    for i in range(n_workers):
        worker[i].searcher.best.net_gain = -1
    if parallel:
        round.batch = min(round.batch, max(min(parameters.max_features, task.pool_size) // n_workers, 1))
    elif task.n == 2 and parameters.shuffle and not parameters.random_thresholds:
        round.batch = 1  # any feature that varies splits two rows perfectly
    while status == OK and round.first < min(parameters.max_features, task.pool_size):
        round.end = min(parameters.max_features, task.pool_size)
        if not parallel and has_free_lanes(&worker.searcher, &worker.view):
            round.end = min(round.first + padded(round.end - round.first), task.pool_size)
        if not parallel:
            round.end = min(round.end, round.first + round.batch)
        for i in range(round.first, round.end if parameters.shuffle else 0):
            other = i + random_below(&seed, task.pool_size - i)
            pool[i], pool[other] = pool[other], pool[i]
        if parallel:
            i = (round.end - round.first - 1) // round.batch + 1
            status = (<ThreadPool>worker.problem.threads).run(try_batch, &round, i)
        else:
            status = try_batch(&round, 0, 0)
        round.n_tried += round.end - round.first
        round.first = retire_constants(worker, task, round.first, round.end)
        if task.n == 2:
            flush_lanes(&worker.searcher, &worker.view)
        if parameters.shuffle and not parallel and is_perfect(&worker.searcher.best, &worker.view):
            break
    flush_lanes(&worker.searcher, &worker.view)
    best[0] = best_of(worker, n_workers)
    return status


cdef inline bint is_perfect(const Split* split, const NodeView* view) noexcept nogil:
    return split.net_gain >= view.max_gain * (1 - 1e-11)


cdef inline intp retire_constants(Worker* worker, Task* task, intp first, intp end) noexcept nogil:
    """Move the features that did not vary out of the pool. Return where the others now end."""
    cdef u32* pool = worker.pool
    cdef intp i
    for i in reversed(range(first, end)):
        if not worker.varies[i]:
            end -= 1
            task.pool_size -= 1
            pool[i], pool[end] = pool[end], pool[i]
            pool[end], pool[task.pool_size] = pool[task.pool_size], pool[end]
    return end


cdef inline Status try_batch(void* context, intp index, int helper) noexcept nogil:
    cdef Round* round = <Round*>context
    cdef Worker* leader = round.leader
    cdef Worker* worker = leader + helper
    cdef intp first = round.first + index * round.batch
    cdef Candidates candidates = Candidates(
        leader.pool + first, leader.varies + first, min(round.batch, round.end - first),
        leader.problem.parameters.max_features - first,
        round.n_tried + index * round.batch if leader.problem.parameters.shuffle else -1, round.seed,
    )
    try_features(&worker.searcher, &leader.view, leader.partition.positions, &candidates)
    return spend(worker, (leader.view.n + 32) * candidates.count)
