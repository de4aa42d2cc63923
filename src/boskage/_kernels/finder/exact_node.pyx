"""One node: describe it, draw its candidate features, and split it or make it a leaf."""

from libc.float cimport DBL_EPSILON
from libc.math cimport sqrt

from ..common.memory cimport Arena
from ..common.tolerances cimport WEIGHT_TOLERANCE
from ..common.types cimport OK, OUT_OF_MEMORY, SLACK, Status, intp, u8, u32, u64
from ..criteria.classes cimport CLASS_COPIES, count_classes
from ..criteria.criterion cimport (
    NO_TIE, Item, NodeView, Response, Sample, at_least_tiny, reciprocal,
)
from ..data.feature_sampler cimport init_feature_sampler
from ..histogram.histogram_finder cimport review_sums, sum_children
from ..histogram.histograms cimport release_histogram
from ..histogram.partition_by_bin cimport partition_by_bin
from ..histogram.prune_bins cimport find_histogram_split, init_pruning
from ..tree.builder cimport TreeBuilder, add_share
from ..tree.monotonic cimport Bounds, bound_children, clip
from ..tree.nodes cimport FEATURE_MASK, leaf
from ..splitter.candidates cimport search
from ..splitter.cuts cimport Split
from ..splitter.partition cimport Rows, partition_rows
from ..splitter.search cimport init_searcher
from ..splitter.sparse cimport drop_unstored
from ..splitter.worker cimport (
    Branch, Problem, RowPartition, Task, TreeParameters, Worker, may_split, rows_of,
)

# Relative. Gains are rounded to compare them, which must not bar a split of just `min_decrease`.
cdef double DECREASE_TOLERANCE = 1e-10


cdef int init_worker(Worker* worker, Arena arena, const Problem* problem, int thread) except -1:
    cdef intp k, n_rows = problem.table.n_rows, n_columns = problem.table.n_columns
    cdef Response* response
    worker.problem = problem
    worker.thread = thread
    init_feature_sampler(&worker.features, arena, n_columns)
    worker.varies = <u8*>arena.take(n_columns, sizeof(u8))
    worker.samples = <Sample*>arena.take(n_rows, sizeof(Sample))
    worker.responses = <Response*>arena.take(2 * problem.n_outputs, sizeof(Response))
    for k in range(problem.n_outputs):
        response = &worker.responses[k]
        response.items = <Item*>arena.take(n_rows, sizeof(Item)) if k else NULL
        response.noise = problem.parameters.l1  # see `criteria/l1_penalty.pyx`
        response.labels = <u32*>arena.take(n_rows, sizeof(u32))
        response.n_classes = problem.class_starts[k + 1] - problem.class_starts[k]
        response.classes = <u32*>arena.take(2 * response.n_classes, sizeof(u32))
        response.shares = <double*>arena.take(response.n_classes, sizeof(double))
        response.by_class = <double*>arena.take(CLASS_COPIES * response.n_classes, sizeof(double))
        response.sorted_targets = <double*>arena.take(n_rows, sizeof(double))
        response.sort_space = (
            worker.responses.sort_space if k else <u64*>arena.take(2 * n_rows + SLACK, sizeof(u64))
        )
    init_searcher(&worker.searcher, arena, problem.table, problem.n_outputs, problem.n_classes)
    worker.searcher.directions = problem.directions
    worker.searcher.random = problem.parameters.random_thresholds
    if problem.builder != NULL:
        init_pruning(&worker.scratch, arena, problem)
    return 0


cdef inline const Sample* samples_of(Worker* worker, const Task* task, intp output) noexcept nogil:
    cdef Rows rows = rows_of(worker, task.depth, task.start)
    cdef const double* targets = worker.problem.targets + output
    cdef intp i, n_outputs = worker.problem.n_outputs
    if output == 0:
        return rows.samples
    for i in range(task.n):
        worker.samples[i] = Sample(rows.samples[i].weight, targets[rows.rows[i] * n_outputs])
    return worker.samples


cdef inline Bounds bounds_of(const Task* task) noexcept nogil:
    return Bounds(task.lower, task.upper)


cdef inline void describe_output(Worker* worker, const Task* task, intp k) noexcept nogil:
    cdef const Problem* problem = worker.problem
    cdef Sample pair[2]
    cdef double mean, spread, weight = task.total.weight
    if weight == 0:
        if k == 0:  # the room for the children's samples is free until the node is split
            worker.responses.items = <Item*>rows_of(worker, task.depth + 1, task.start).samples
        problem.describe(
            &worker.responses[k], samples_of(worker, task, k), task.n, problem.parameters.l2
        )
        return
    # Two rows with the weight, mean and variance of a histogram node stand in for it.
    mean = task.total.sum / weight
    spread = sqrt(max(task.total.squares / weight - mean * mean, 0.0))
    pair[0], pair[1] = Sample(weight / 2, mean - spread), Sample(weight / 2, mean + spread)
    worker.responses.items = worker.scratch.items
    problem.describe(worker.responses, pair, 2, problem.parameters.l2)
    worker.responses.rise = worker.responses.fall = 0


cdef inline void describe_node(Worker* worker, const Task* task, TreeBuilder* tree) noexcept nogil:
    cdef const Problem* problem = worker.problem
    cdef Response* response
    cdef double value, impurity = 0
    cdef intp k
    for k in range(problem.n_outputs):
        response = &worker.responses[k]
        describe_output(worker, task, k)
        value = clip(response.value, bounds_of(task))
        if value == response.value or response.impurity_at == NULL:
            impurity += response.impurity
        else:
            impurity += response.impurity_at(response, samples_of(worker, task, k), task.n, value)
        if tree.n_values:
            tree.values[task.node * tree.n_values + k] = value
    tree.weights[task.node] = worker.responses.weight
    tree.impurities[task.node] = impurity / problem.n_outputs
    tree.n_samples[task.node] = task.n


cdef inline bint open_view(Worker* worker, const Task* task) noexcept nogil:
    """Set up the search of a described node. False if it may not, or need not, be split."""
    cdef const TreeParameters* parameters = &worker.problem.parameters
    cdef NodeView* view = &worker.view
    cdef Response* response
    cdef intp k, n_outputs = worker.problem.n_outputs
    cdef double min_weight = parameters.min_weight_fraction * worker.partition.weight
    min_weight = max(min_weight, parameters.min_weight)
    if not may_split(parameters, task):
        return False
    view.responses = worker.responses + (n_outputs if n_outputs > 1 else 0)
    view.n_responses = view.n_labels = 0
    view.scale = view.max_gain = view.min_weight = 0
    for k in range(n_outputs):
        if worker.responses[k].scorer != NULL:
            if n_outputs > 1:
                view.responses[view.n_responses] = worker.responses[k]
            view.n_responses += 1
            view.n_labels += worker.responses[k].n_labels
            view.scale = max(view.scale, worker.responses[k].scale)
    for k in range(view.n_responses):
        response = &view.responses[k]
        response.relative_scale = 1 if response.scale == view.scale else response.scale / view.scale
        view.max_gain += response.relative_scale * response.max_gain
    if min_weight:
        min_weight *= (1 - WEIGHT_TOLERANCE) * reciprocal(worker.responses.weight)
        # Each row that is added to a child's weight may round it.
        view.min_weight = max(min_weight - task.n * DBL_EPSILON, min_weight / 2)
    view.tied_gain = NO_TIE
    view.n, view.n_effective, view.start = task.n, 0, task.start
    view.rows = rows_of(worker, task.depth, task.start).rows
    view.min_rows = parameters.min_leaf
    view.monotonic = worker.problem.directions != NULL
    view.lower, view.upper = task.lower, task.upper
    return view.n_responses > 0 and view.min_weight <= 0.5


cdef Status find_branch(
    Worker* worker, Task* task, TreeBuilder* tree, bint parallel, Branch* branch
) noexcept nogil:
    """Record the node's statistics and, if it should be split, carry out its best split."""
    cdef const Problem* problem = worker.problem
    cdef RowPartition* partition = worker.partition
    cdef NodeView* view = &worker.view
    cdef const Split* best = NULL
    cdef intp i
    branch.split.n_left = 0
    if task.total.weight:
        review_sums(worker, task)
    describe_node(worker, task, tree)
    branch.is_pure = worker.responses.scorer == NULL
    if not open_view(worker, task):
        return OK
    if partition.positions != NULL:
        task.pool_size = drop_unstored(problem.table, view, &worker.features, task.pool_size)
    cdef Status status = (find_histogram_split if task.total.weight else search)(
        worker, task, parallel, &best
    )
    if status != OK or best.net_gain < 0:
        return status
    cdef bint penalised = problem.parameters.l1 > 0 or problem.parameters.l2 > 0
    if penalised and best.net_gain * view.scale <= view.responses.gain_offset:
        return OK  # under a penalty, a set of levels must pay for its bias too
    branch.task = task[0]
    branch.decrease = best.gain * view.scale / problem.n_outputs - view.responses.gain_offset
    if view.responses.scorer.by_pairs:
        # No impurity falls by this statistic, so the tree learner makes one from it.
        branch.decrease /= at_least_tiny(1 - best.gain)
        tree.impurities[task.node] = branch.decrease
    if branch.decrease * (
        1 + DECREASE_TOLERANCE
    ) < problem.parameters.min_decrease * partition.weight:
        return OK
    if task.total.weight:
        return partition_by_bin(worker, best, tree, parallel, branch)
    cdef Rows moved = rows_of(worker, task.depth + 1, task.start)
    status = partition_rows(
        &worker.searcher, best, view, partition.positions, rows_of(worker, task.depth, task.start),
        moved, tree, &branch.split,
    )
    for i in range(task.n if partition.positions != NULL else 0):
        partition.positions[moved.rows[i]] = task.start + i
    return status


cdef Status plan_children(
    Worker* worker, const Branch* branch, bint parallel, Task* children
) noexcept nogil:
    """Give two copies of the parent's task their rows and bounds."""
    cdef Status status = OK
    children[0].n = branch.split.n_left
    children[1].n -= branch.split.n_left
    children[1].start += branch.split.n_left
    if branch.task.total.weight:
        status = sum_children(worker, branch, parallel, children)
    if worker.problem.directions != NULL:
        narrow_bounds(worker, branch, children)
    return status


cdef void narrow_bounds(Worker* worker, const Branch* branch, Task* children) noexcept nogil:
    cdef int direction = worker.problem.directions[branch.split.node.feature & FEATURE_MASK]
    cdef double values[2]
    cdef Bounds bounds[2]
    cdef intp side
    if not direction:
        return
    for side in range(2):
        describe_output(worker, &children[side], 0)
        values[side], bounds[side] = worker.responses.value, bounds_of(&branch.task)
    bound_children(direction, values[0], values[1], &bounds[0], &bounds[1])
    for side in range(2):
        children[side].lower, children[side].upper = bounds[side].lower, bounds[side].upper


cdef Status record_leaf(
    Worker* worker, const Task* task, TreeBuilder* tree, bint is_pure
) noexcept nogil:
    cdef const Problem* problem = worker.problem
    cdef Response* response
    cdef const Sample* samples
    cdef intp i, k, first = tree.n_shares
    cdef double share
    tree.nodes[task.node] = leaf(first)
    if task.histogram != NULL:
        release_histogram(problem.builder, task.histogram)
    if problem.n_classes == 0:
        return OK
    if problem.n_outputs == 1 and problem.directions == NULL and is_pure:
        tree.nodes[task.node] = leaf(<u32>samples_of(worker, task, 0).target)
        return OK
    for k in range(problem.n_outputs):
        response = &worker.responses[k]
        samples = samples_of(worker, task, k)
        count_classes(response, samples, task.n)
        share = clip(response.value, bounds_of(task))
        if share != response.value:
            response.n_present = 2
            response.classes[0], response.shares[0] = 0, 1 - share
            response.classes[1], response.shares[1] = 1, share
        for i in range(response.n_present):
            if add_share(tree, response.shares[i], problem.class_starts[k] + response.classes[i]):
                return OUT_OF_MEMORY
    tree.shares[tree.n_shares - 1].last = True
    return OK
