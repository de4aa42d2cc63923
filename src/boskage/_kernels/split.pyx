"""One node: describe it, draw its candidate features, and split it or make it a leaf."""

from .base cimport INTERRUPTED, OK, OUT_OF_MEMORY, Status, intp, next_random, random_below
from .base cimport SLACK, u8, u32, u64
from .builder cimport Builder, add_share
from .classes cimport tally_classes
from .memory cimport Arena
from .nodes cimport FEATURE_MASK, leaf
from .partition cimport Rows, partition
from .response cimport Item, Response, Sample, View, reciprocal
from .search cimport Candidates, Split, batch_size, beats, init_searcher, try_features
from .sparse cimport drop_unstored
from .threads cimport Team

cdef enum:
    EFFORT_BETWEEN_POLLS = 1 << 18  # in rows visited

ctypedef struct Round:
    # A range of the pool to try. A team's workers follow their leader in memory.
    Worker* leader
    intp first
    intp end
    intp batch  # candidates to a thread at a time
    intp n_tried
    u64 seed


cdef int init_worker(Worker* worker, Arena arena, const Problem* problem, int thread) except -1:
    cdef intp k, n_rows = problem.table.n_rows, n_columns = problem.table.n_columns
    cdef Response* response
    worker.problem = problem
    worker.thread = thread
    worker.pool = <u32*>arena.take(n_columns, sizeof(u32))
    worker.varies = <u8*>arena.take(n_columns, sizeof(u8))
    worker.samples = <Sample*>arena.take(n_rows, sizeof(Sample))
    worker.responses = <Response*>arena.take(2 * problem.n_outputs, sizeof(Response))
    for k in range(problem.n_outputs):
        response = &worker.responses[k]
        response.items = <Item*>arena.take(n_rows, sizeof(Item))
        response.sides = <u32*>arena.take(n_rows, sizeof(u32))
        response.n_classes = problem.class_starts[k + 1] - problem.class_starts[k]
        response.classes = <u32*>arena.take(2 * response.n_classes, sizeof(u32))
        response.shares = <double*>arena.take(response.n_classes, sizeof(double))
        response.by_class = <double*>arena.take(2 * response.n_classes, sizeof(double))
        response.sorted_targets = <double*>arena.take(n_rows, sizeof(double))
        response.sort_space = (
            worker.responses.sort_space if k else <u64*>arena.take(2 * n_rows + SLACK, sizeof(u64))
        )
    init_searcher(&worker.searcher, arena, problem.table, problem.n_outputs, problem.n_classes)
    worker.searcher.directions = problem.directions
    worker.searcher.random = problem.rules.random_thresholds
    return 0


cdef inline Rows rows_of(const Worker* worker, intp depth, intp start) noexcept nogil:
    cdef Rows rows = worker.sapling.lists[depth & 1]
    return Rows(rows.rows + start, rows.samples + start)


cdef inline const Sample* samples_of(Worker* worker, const Task* task, intp output) noexcept nogil:
    cdef Rows rows = rows_of(worker, task.depth, task.start)
    cdef const double* targets = worker.problem.targets + output
    cdef intp i, n_outputs = worker.problem.n_outputs
    if output == 0:
        return rows.samples
    for i in range(task.n):
        worker.samples[i] = Sample(rows.samples[i].weight, targets[rows.rows[i] * n_outputs])
    return worker.samples


cdef inline double clip(double value, const Task* task) noexcept nogil:
    return min(max(value, task.lower), task.upper)


cdef inline void describe_node(Worker* worker, const Task* task, Builder* tree) noexcept nogil:
    cdef const Problem* problem = worker.problem
    cdef Response* response
    cdef double impurity = 0
    cdef intp k
    for k in range(problem.n_outputs):
        response = &worker.responses[k]
        problem.describe(response, samples_of(worker, task, k), task.n, problem.rules.l2)
        impurity += response.impurity
        if tree.n_values:
            tree.values[task.node * tree.n_values + k] = clip(response.value, task)
    tree.weights[task.node] = worker.responses.weight
    tree.impurities[task.node] = impurity / problem.n_outputs
    tree.n_samples[task.node] = task.n


cdef inline bint open_view(Worker* worker, const Task* task) noexcept nogil:
    """Set up the search of a described node. False if it may not, or need not, be split."""
    cdef const Rules* rules = &worker.problem.rules
    cdef View* view = &worker.view
    cdef Response* response
    cdef intp k, n_outputs = worker.problem.n_outputs
    cdef double min_weight = rules.min_weight_fraction * worker.sapling.weight
    min_weight = max(min_weight, rules.min_weight)
    if task.depth >= rules.max_depth or task.n < max(rules.min_split, 2 * rules.min_leaf):
        return False
    view.responses = worker.responses + (n_outputs if n_outputs > 1 else 0)
    view.n_responses = view.n_sides = 0
    view.scale = view.ceiling = view.min_weight = 0
    for k in range(n_outputs):
        if worker.responses[k].scorer != NULL:
            if n_outputs > 1:
                view.responses[view.n_responses] = worker.responses[k]
            view.n_responses += 1
            view.n_sides += worker.responses[k].n_sides
            view.scale = max(view.scale, worker.responses[k].scale)
    for k in range(view.n_responses):
        response = &view.responses[k]
        response.share = 1 if response.scale == view.scale else response.scale / view.scale
        view.ceiling += response.share * response.ceiling
    if min_weight:
        view.min_weight = min_weight * (1 - 1e-12) * reciprocal(worker.responses.weight)
    view.n, view.start = task.n, task.start
    view.rows = rows_of(worker, task.depth, task.start).rows
    view.min_rows = rules.min_leaf
    view.monotonic = worker.problem.directions != NULL
    view.lower, view.upper = task.lower, task.upper
    return view.n_responses > 0 and view.min_weight <= 0.5


cdef Status find_branch(
    Worker* worker, Task* task, Builder* tree, bint with_team, Branch* branch
) noexcept nogil:
    """Record the node's statistics and, if it should be split, carry out its best split."""
    cdef const Problem* problem = worker.problem
    cdef Sapling* sapling = worker.sapling
    cdef View* view = &worker.view
    cdef const Split* best = NULL
    cdef intp i
    branch.split.n_left = 0
    describe_node(worker, task, tree)
    branch.is_pure = worker.responses.scorer == NULL
    if not open_view(worker, task):
        return OK
    if sapling.positions != NULL:
        task.pool_size = drop_unstored(
            &worker.searcher.selector, problem.table, view, worker.pool, task.pool_size
        )
    if search(worker, task, with_team, &best) != OK:
        return INTERRUPTED
    if best.merit < 0:
        return OK
    branch.task = task[0]
    branch.decrease = best.gain * view.scale / problem.n_outputs - view.responses.toll
    if branch.decrease * (1 + 1e-10) < problem.rules.min_decrease * sapling.weight:
        return OK
    cdef Rows moved = rows_of(worker, task.depth + 1, task.start)
    cdef Status status = partition(
        &worker.searcher, best, view, sapling.positions, rows_of(worker, task.depth, task.start),
        moved, tree, &branch.split,
    )
    for i in range(task.n if sapling.positions != NULL else 0):
        sapling.positions[moved.rows[i]] = task.start + i
    return status


cdef inline Status search(
    Worker* worker, Task* task, bint with_team, const Split** best
) noexcept nogil:
    """Try features from the pool, in rounds, until enough of them have varied."""
    cdef const Rules* rules = &worker.problem.rules
    cdef Round round = Round(worker, 0, 0, batch_size(&worker.searcher, task.n), 0, task.seed)
    cdef u32* pool = worker.pool
    cdef intp i, other, n_workers = (<Team>worker.problem.team).size if with_team else 1
    cdef Status status = OK
    cdef u64 seed = task.seed
    for i in range(n_workers):
        worker[i].searcher.best.merit = -1
    if with_team:
        round.batch = min(round.batch, max(min(rules.max_features, task.pool_size) // n_workers, 1))
    elif task.n == 2 and rules.shuffle and not rules.random_thresholds:
        round.batch = 1  # any feature that varies splits two rows perfectly
    while status == OK and round.first < min(rules.max_features, task.pool_size):
        round.end = min(rules.max_features, task.pool_size)
        if not with_team:
            round.end = min(round.end, round.first + round.batch)
        for i in range(round.first, round.end if rules.shuffle else 0):
            other = i + random_below(&seed, task.pool_size - i)
            pool[i], pool[other] = pool[other], pool[i]
        if with_team:
            i = (round.end - round.first - 1) // round.batch + 1
            status = (<Team>worker.problem.team).run(try_batch, &round, i)
        else:
            status = try_batch(&round, 0, 0)
        round.n_tried += round.end - round.first
        round.first = retire_constants(worker, task, round.first, round.end)
        if rules.shuffle and not with_team and is_perfect(&worker.searcher.best, &worker.view):
            break
    best[0] = &worker.searcher.best
    for i in range(1, n_workers):
        if beats(worker[i].searcher.best.merit, worker[i].searcher.best.priority, best[0]):
            best[0] = &worker[i].searcher.best
    return status


cdef inline bint is_perfect(const Split* split, const View* view) noexcept nogil:
    return split.merit >= view.ceiling * (1 - 1e-11)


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
        round.n_tried + index * round.batch if leader.problem.rules.shuffle else -1, round.seed,
    )
    try_features(&worker.searcher, &leader.view, leader.sapling.positions, &candidates)
    worker.effort += (leader.view.n + 32) * candidates.count
    if worker.effort > EFFORT_BETWEEN_POLLS:
        worker.effort = 0
        if (<Team>worker.problem.team).stopped(worker.thread):
            return INTERRUPTED
    return OK


cdef void plan_children(Worker* worker, const Branch* branch, Task* children) noexcept nogil:
    """Fill in all of the two children's tasks but their node numbers."""
    cdef const Problem* problem = worker.problem
    cdef u64 seed = ~branch.task.seed
    cdef double values[2]
    cdef intp side
    for side in range(2):
        children[side] = branch.task
        children[side].depth += 1
        children[side].seed = next_random(&seed)
    children[0].n = branch.split.n_left
    children[1].n -= branch.split.n_left
    children[1].start += branch.split.n_left
    if problem.directions == NULL:
        return
    cdef int direction = problem.directions[branch.split.node.feature & FEATURE_MASK]
    if direction and not branch.split.missing_only:
        # A wall midway between the children keeps all their descendants in order.
        for side in range(2):
            problem.describe(
                worker.responses, samples_of(worker, &children[side], 0), children[side].n,
                problem.rules.l2,
            )
            values[side] = clip(worker.responses.value, &branch.task)
        side = direction < 0
        children[side].upper = children[1 - side].lower = values[0] / 2 + values[1] / 2


cdef Status make_leaf(Worker* worker, const Task* task, Builder* tree, bint is_pure) noexcept nogil:
    cdef const Problem* problem = worker.problem
    cdef Response* response
    cdef const Sample* samples
    cdef intp i, k, first = tree.n_shares
    cdef double share
    tree.nodes[task.node] = leaf(first)
    if problem.n_classes == 0:
        return OK
    if problem.n_outputs == 1 and problem.directions == NULL and is_pure:
        tree.nodes[task.node] = leaf(<u32>samples_of(worker, task, 0).target)
        return OK
    for k in range(problem.n_outputs):
        response = &worker.responses[k]
        samples = samples_of(worker, task, k)
        tally_classes(response, samples, task.n)
        if problem.directions != NULL and clip(response.value, task) != response.value:
            share = clip(response.value, task)
            response.n_present = 2
            response.classes[0], response.shares[0] = 0, 1 - share
            response.classes[1], response.shares[1] = 1, share
        for i in range(response.n_present):
            if add_share(tree, response.shares[i], problem.class_starts[k] + response.classes[i]):
                return OUT_OF_MEMORY
    tree.shares[tree.n_shares - 1].last = True
    return OK
