"""Find a boosted tree's splits between bins, from histograms of rounded gradients."""

from libc.math cimport INFINITY, ceil, floor

from ..common.block_pool cimport BlockPool
from ..common.memory cimport Arena
from ..common.threads cimport ThreadPool
from ..common.types cimport INTERRUPTED, OK, OUT_OF_MEMORY, SLACK, Status, intp, u8, u32, u64
from ..finder.interactions cimport interactions_of, narrow_sets, open_all_sets
from ..finder.split_finder cimport SplitFinder, TreeInput
from ..splitter.worker cimport Branch, Task, TreeParameters, may_split
from ..tree.builder cimport TreeBuilder, add_levels
from ..tree.monotonic cimport Bounds, bound_children
from ..tree.nodes cimport MISSING_RIGHT_BIT, MISSING_UNDECIDED, Node, leaf
from .candidates cimport Candidates, draw_candidates, is_limited
from .cells cimport Grid, gradient_of, hessian_of, layout_for
from .gain cimport NodeSums, best_value, score_node
from .histogram cimport Filling, Workspace, fill_and_search
from .row_partition cimport Partition, mark_left_bins, partition_rows
from .quantise cimport PART_ROWS, measure, quantise
from .refit cimport refit_nodes
from .cut_search cimport Cut, Scratch, Search, list_right_levels
from .table cimport BinnedFeatures

cdef enum:
    PARTIAL_CELLS = 1 << 17  # larger histograms are shared out by feature alone
    # Of histograms kept by waiting leaves; the others' children start afresh.
    WAITING_BYTES = 1 << 27
    # Gains, in multiples of what rounding alone gives one cut.
    LEAST_GAIN = 16
    DOUBTFUL_GAIN = 256
    # A doubtful node is rounded again if its rows' terms are smaller than these on average,
    COARSE_GRADIENT = 32
    COARSE_HESSIAN = 2
    FINER = 8  # and a grid of its own would be so many times finer.

# Bounds on the L2 penalty in a grid's units: it never divides by 0, nor overflows a float squared.
cdef double LEAST_L2 = 0.25, MOST_L2 = 1e15


cdef class BinnedFinder(SplitFinder):
    """For trees grown in parallel, with hessians for weights and Newton steps for targets."""

    def __init__(
        self, BinnedFeatures table, ThreadPool threads, TreeParameters parameters,
        const signed char[::1] directions, const u64[:, ::1] interactions,
    ):
        cdef Arena arena = Arena()
        cdef Workspace* workspace
        cdef intp thread, n_bins = table.most_bins
        self.table, self.threads, self.parameters = table, threads, parameters
        self.n_rows, self.max_leaves, self.n_values = table.n_rows, parameters.max_leaves, 1
        self.owners = arena, directions, interactions
        self.directions = NULL if directions is None else &directions[0]
        self.candidates = Candidates(
            NULL, 0, table.n_columns, parameters.max_features, interactions_of(interactions)
        )
        self.gradients.layout = layout_for(table.n_rows, parameters.min_leaf)
        self.gradients.terms = <u64*>arena.take(table.n_rows, sizeof(u64))
        self.rows = <u32*>arena.take(table.n_rows, sizeof(u32))
        self.spare[0] = <u32*>arena.take(table.n_rows, sizeof(u32))
        self.spare[1] = <u32*>arena.take(table.n_rows, sizeof(u32))
        self.states = (
            BlockPool(sizeof(NodeState) + self.candidates.interactions.n_words * sizeof(u64))
        )
        self.histograms = BlockPool((table.n_cells + SLACK) * sizeof(u64))
        self.workspaces = <Workspace*>arena.take(threads.size, sizeof(Workspace))
        self.marks = <u8**>arena.take(threads.size, sizeof(u8*))
        for thread in range(threads.size):
            self.marks[thread] = <u8*>arena.take(max(n_bins, 2 * table.n_columns), sizeof(u8))
            workspace = &self.workspaces[thread]
            workspace.scratch = Scratch(
                <float*>arena.take(n_bins, sizeof(float)), <u64*>arena.take(n_bins, sizeof(u64)),
                <u64*>arena.take(n_bins, sizeof(u64)), <u64*>arena.take(n_bins, sizeof(u64)),
            )
            if table.n_cells <= PARTIAL_CELLS:
                workspace.partial = <u64*>arena.take(table.n_cells, sizeof(u64))

    cdef Status start_tree(self, int thread, const TreeInput* given, Task* root) noexcept nogil:
        self.states.take_back_all()
        self.histograms.take_back_all()
        cdef NodeState* state = <NodeState*>self.states.take()
        if state == NULL:
            return OUT_OF_MEMORY
        self.gradients.hessians, self.gradients.steps = given.weights, given.targets
        self.candidates.columns, self.candidates.n_columns = given.features, given.n_features
        root.state, root.pool_size, state.running = state, given.n_features, NULL
        open_all_sets(self.candidates.interactions, state.sets)
        self.round_root(given, root)
        self.total_hessian = (
            hessian_of(state.total, self.gradients.layout) / state.grid.hessian_scale
        )
        return self.search(thread, root, NULL, True) if may_split(&self.parameters, root) else OK

    cdef void round_root(self, const TreeInput* given, Task* root) noexcept nogil:
        """List and count the tree's rows, and give its root a grid and a total."""
        cdef NodeState* state = <NodeState*>root.state
        cdef intp row, n = 0
        state.grid = measure(&self.gradients, NULL, self.n_rows, self.threads, True, &root.n)
        state.total = quantise(
            &self.gradients, NULL, self.n_rows, state.grid, <u32>root.seed, self.threads, True
        )
        if root.n == self.n_rows:
            self.threads.run_ranges(
                list_all_rows, self.rows, self.n_rows, self.n_rows > 2 * PART_ROWS
            )
        else:
            for row in range(self.n_rows):
                self.rows[n] = row
                n += given.weights[row] > 0
            state.total -= <u64>(self.n_rows - n) << self.gradients.layout.count_shift

    cdef Search describe(self, const Task* task) noexcept nogil:
        """The node and the parameters, in the units of its grid."""
        cdef const NodeState* state = <NodeState*>task.state
        cdef const TreeParameters* parameters = &self.parameters
        cdef Grid grid = state.grid
        cdef Search search
        cdef NodeSums* sums = &search.sums
        cdef double per_value = grid.gradient_scale / grid.hessian_scale
        cdef double min_weight = max(
            parameters.min_weight, parameters.min_weight_fraction * self.total_hessian
        )
        sums.layout, sums.total = self.gradients.layout, state.total
        sums.gradient = gradient_of(state.total, sums.layout)
        sums.hessian = hessian_of(state.total, sums.layout)
        sums.min_rows = parameters.min_leaf
        sums.sure_hessian = above_all(ceil(grid.max_hessian) * (parameters.min_leaf - 1) + 1)
        sums.min_hessian = above_all(floor(min_weight * grid.hessian_scale + 0.5))
        sums.l1 = min(parameters.l1 * grid.gradient_scale, <double>sums.layout.gradient_mask)
        sums.l2 = min(max(parameters.l2 * grid.hessian_scale, LEAST_L2), MOST_L2)
        sums.lower = task.lower * per_value if task.lower > -INFINITY else task.lower
        sums.upper = task.upper * per_value if task.upper < INFINITY else task.upper
        score_node(sums)
        search.running, search.candidates, search.directions = state.running, NULL, self.directions
        search.random_thresholds, search.seed = parameters.random_thresholds, task.seed
        search.smoothing = max(parameters.category_smoothing * sums.hessian / task.n, LEAST_L2)
        search.rare_rows, search.max_hessian = parameters.category_smoothing, ceil(grid.max_hessian)
        search.chance_gain = grid.chance_gain * grid.gradient_scale * per_value
        return search

    cdef Status search(
        self, int thread, const Task* task, const Task* sibling, bint parallel
    ) noexcept nogil:
        """Find the best cuts of a node, and of a sibling that holds their parent's histogram."""
        cdef NodeState* state = <NodeState*>task.state
        cdef const Task* tasks[2]
        cdef Search searches[2]
        cdef Filling filling
        cdef u8* marks
        cdef intp side
        if state.running == NULL:
            state.running = <u64*>self.histograms.take()
        if state.running == NULL:
            return OUT_OF_MEMORY
        filling.segments, filling.n_segments = self.table.segments, self.table.n_segments
        filling.n_cells, filling.cells_per_row = self.table.n_cells, self.table.cells_per_row
        filling.terms, filling.workspaces = self.gradients.terms, self.workspaces + thread
        filling.rows, filling.n = NULL if task.n == self.n_rows else self.rows + task.start, task.n
        filling.cells = state.running
        filling.sibling = NULL if sibling == NULL else (<NodeState*>sibling.state).running
        tasks[0], tasks[1] = task, sibling
        for side in range(2):
            filling.searches[side] = NULL
            if tasks[side] == NULL or not may_split(&self.parameters, tasks[side]):
                continue
            searches[side], filling.searches[side] = self.describe(tasks[side]), &searches[side]
            if is_limited(&self.candidates):
                searches[side].candidates = marks = self.marks[thread] + side * self.table.n_columns
                draw_candidates(
                    &self.candidates, (<NodeState*>tasks[side].state).sets, tasks[side].seed, marks
                )
        self.scan(&filling, task, parallel)
        for side in range(1 + (sibling != NULL)):
            (<NodeState*>tasks[side].state).best = self.workspaces[thread].best[side]
        return INTERRUPTED if self.threads.stopped(thread) else OK

    cdef void scan(self, Filling* filling, const Task* task, bint parallel) noexcept nogil:
        fill_and_search(filling, self.threads, parallel)

    cdef Status find_split(
        self, int thread, Task* task, TreeBuilder* tree, bint parallel, Branch* branch
    ) noexcept nogil:
        cdef NodeState* state = <NodeState*>task.state
        cdef Cut* best = &state.best
        cdef Status status
        tree.n_samples[task.node] = task.n
        branch.found = branch.is_pure = False
        if not may_split(&self.parameters, task):
            return OK
        cdef Search search = self.describe(task)
        cdef bint doubtful = is_doubtful(&search.sums, task.n, best)
        if doubtful and self.round_again(task, parallel) or state.running == NULL:
            status = self.search(thread, task, NULL, parallel)
            if status != OK:
                return status
            search = self.describe(task)
        if best.feature == NULL or best.gain < LEAST_GAIN * rounding_gain(&search.sums, task.n):
            return OK
        cdef double per_gain = (
            state.grid.hessian_scale / state.grid.gradient_scale / state.grid.gradient_scale
        )
        if best.gain * per_gain < self.parameters.min_decrease * self.total_hessian:
            return OK
        branch.task, branch.decrease, branch.found = task[0], best.net_gain * per_gain, True
        return self.encode(thread, &search, best, tree, &branch.split.node)

    cdef bint round_again(self, const Task* task, bint parallel) noexcept nogil:
        """Give the node a grid of its own, if other rows have made its terms coarse."""
        cdef NodeState* state = <NodeState*>task.state
        cdef Grid grid = self.measure_node(task, parallel)
        cdef double per_row = <double>self.gradients.layout.hessian_mask / task.n
        if not (
            grid.gradient_scale > state.grid.gradient_scale * max(
                per_row / COARSE_GRADIENT, <double>FINER
            )
            or grid.hessian_scale > state.grid.hessian_scale * max(
                per_row / COARSE_HESSIAN, <double>FINER
            )
        ):
            return False
        state.grid = grid
        self.round_node(task, parallel)
        return True

    cdef Grid measure_node(self, const Task* task, bint parallel) noexcept nogil:
        cdef intp n
        return measure(&self.gradients, self.rows + task.start, task.n, self.threads, parallel, &n)

    cdef void round_node(self, const Task* task, bint parallel) noexcept nogil:
        cdef NodeState* state = <NodeState*>task.state
        state.total = quantise(
            &self.gradients, self.rows + task.start, task.n, state.grid, <u32>task.seed,
            self.threads, parallel,
        )

    cdef Status encode(
        self, int thread, const Search* search, Cut* cut, TreeBuilder* tree, Node* node
    ) noexcept nogil:
        cdef Scratch scratch = self.workspaces[thread].scratch
        cdef intp n_right
        node[0] = leaf(0)
        node.feature = cut.feature.column
        if cut.feature.categorical:
            n_right = list_right_levels(
                search, &self.table.segments[cut.feature.segment], scratch, cut
            )
            return add_levels(tree, scratch.order, n_right, node)
        node.threshold = cut.feature.edges[cut.last_left]
        node.feature |= (
            <u32>cut.missing_right << MISSING_RIGHT_BIT if cut.saw_missing else MISSING_UNDECIDED
        )
        return OK

    cdef void wait(self, Branch* branch, intp n_waiting) noexcept nogil:
        self.release_beyond(<NodeState*>branch.task.state, WAITING_BYTES)

    cdef void release_beyond(self, NodeState* state, intp n_bytes) noexcept nogil:
        """The histogram can be filled again, with the same sums."""
        if self.histograms.count_taken() * self.histograms.size > n_bytes:
            self.histograms.give(state.running)
            state.running = NULL

    cdef Status split(
        self, int thread, const Branch* branch, bint parallel, Task* children, TreeBuilder* tree
    ) noexcept nogil:
        cdef NodeState* parent = <NodeState*>branch.task.state
        cdef NodeState* state = <NodeState*>self.states.take()
        cdef Cut cut = parent.best
        cdef intp n_left = self.partition(thread, branch, parallel, tree)
        if state == NULL:
            return OUT_OF_MEMORY
        children[0].n = n_left
        children[1].n -= n_left
        children[1].start += n_left
        if self.directions != NULL and self.directions[cut.feature.column]:
            self.narrow_bounds(branch, self.directions[cut.feature.column], children)
        # The larger child takes over the parent's state, with its histogram.
        cdef Task* small = &children[children[1].n < n_left]
        cdef Task* large = &children[children[1].n >= n_left]
        small.state, state.grid, state.running = state, parent.grid, NULL
        state.total = cut.left if small == children else parent.total - cut.left
        parent.total -= state.total
        narrow_sets(self.candidates.interactions, parent.sets, cut.feature.column, state.sets)
        narrow_sets(self.candidates.interactions, parent.sets, cut.feature.column, parent.sets)
        if not may_split(&self.parameters, large):
            return OK
        cdef Status status = self.search(thread, small, large if parent.running else NULL, parallel)
        if status == OK and parent.running == NULL:
            status = self.search(thread, large, NULL, parallel)
        self.release_beyond(state, 2 * WAITING_BYTES)  # or a deep tree would keep one a level
        return status

    cdef intp partition(
        self, int thread, const Branch* branch, bint parallel, const TreeBuilder* tree
    ) noexcept nogil:
        cdef const Cut* cut = &(<NodeState*>branch.task.state).best
        cdef u8* goes_left = self.marks[thread]
        cdef intp start = branch.task.start
        mark_left_bins(cut.feature, &branch.split.node, tree.levels, goes_left)
        cdef Partition partition = Partition(
            cut.feature, &self.table.segments[cut.feature.segment], goes_left, branch.task.n,
            self.rows + start, self.spare[0] + start, self.spare[1] + start,
        )
        return partition_rows(&partition, self.threads, parallel)

    cdef void narrow_bounds(
        self, const Branch* branch, int direction, Task* children
    ) noexcept nogil:
        cdef const NodeState* state = <NodeState*>branch.task.state
        cdef NodeSums sums = self.describe(&branch.task).sums
        cdef double gradient = gradient_of(state.best.left, sums.layout)
        cdef double hessian = hessian_of(state.best.left, sums.layout)
        cdef double unit = state.grid.hessian_scale / state.grid.gradient_scale
        cdef Bounds left = Bounds(branch.task.lower, branch.task.upper), right = left
        bound_children(
            direction, unit * best_value(gradient, hessian, &sums),
            unit * best_value(
                sums.gradient - gradient, sums.hessian - hessian, &sums
            ), &left, &right,
        )
        children[0].lower, children[0].upper = left.lower, left.upper
        children[1].lower, children[1].upper = right.lower, right.upper

    cdef Status make_leaf(
        self, int thread, const Task* task, TreeBuilder* tree, bint is_pure
    ) noexcept nogil:
        tree.nodes[task.node] = leaf(0)
        self.histograms.give((<NodeState*>task.state).running)
        self.states.give(task.state)
        return OK

    cdef const u32* rows_at(self, intp depth, intp start) noexcept nogil:
        return self.rows + start

    cdef Status finish_tree(self, TreeBuilder* tree, const u32* leaves) noexcept nogil:
        return refit_nodes(
            tree, &self.gradients, leaves, self.n_rows, self.parameters.l2, self.threads
        )


cdef void list_all_rows(void* context, intp start, intp end, int thread) noexcept nogil:
    cdef u32* rows = <u32*>context
    cdef intp row
    for row in range(start, end):
        rows[row] = row


cdef inline int above_all(double hessian) noexcept nogil:
    """As an integer. Past the largest sum, the size makes no difference."""
    return <int>min(hessian, <double>(1 << 30))


cdef inline double rounding_gain(const NodeSums* sums, intp n_rows) noexcept nogil:
    """Rounding adds a variance of up to 1/4 to each gradient and hessian."""
    cdef double hessian = sums.hessian + sums.l2, mean = sums.gradient / hessian
    return n_rows * (1 + mean * mean) / (4 * hessian)


cdef inline bint is_doubtful(const NodeSums* sums, intp n_rows, const Cut* best) noexcept nogil:
    return (
        best.feature == NULL or best.gain < DOUBTFUL_GAIN * rounding_gain(sums, n_rows)
        or 2 * (sums.hessian + sums.l2) < n_rows
    )
