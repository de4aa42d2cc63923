"""Find a tree's splits from sums over rows that are held elsewhere.

The grower runs as usual, on the sums that are known so far. Where it needs others, the finder
notes that and makes leaves, so the grower goes on to the next most promising splits. The caller
fetches what was noted, all at once, and grows the tree again, until nothing is lacking.
"""

from libc.string cimport memcpy

import numpy as np

from ..common.memory cimport address_of
from ..common.types cimport OK, SLACK, Status, intp, u8, u32, u64
from ..finder.split_finder cimport TreeInput
from ..splitter.worker cimport Branch, Task, may_split
from ..tree.builder cimport TreeBuilder
from ..tree.nodes cimport Node
from .binned_finder cimport BinnedFinder, NodeState
from .cells cimport Grid, Layout, hessian_of, layout_for
from .cut_search cimport Cut, Search, search_segment
from .features cimport Feature
from .fill cimport cumulate
from .histogram cimport Filling
from .quantise cimport Sizes, grid_for, joined
from .refit cimport Moments, fit_nodes
from .row_partition cimport mark_left_bins
from .table cimport is_listed


cdef class RemoteNode:
    """What is known of a node. The finder writes the read-only fields, and the caller the rest."""

    cdef readonly u64 key  # its seed
    cdef readonly Grid grid
    cdef readonly object children
    cdef public u64 total
    cdef public intp n  # 0 until it is known
    cdef public object histogram, own_grid, moments
    cdef Cut best
    cdef bint is_searched

    def release_histogram(self):
        """Once its children have theirs. A set of levels is read from it in every pass."""
        if not self.best.feature.categorical:
            self.histogram = None


cdef class RemoteFinder(BinnedFinder):
    """Its table gives only the bins. After a pass of the grower, these lists say what it lacked:

    `to_measure` has nodes that need `own_grid`.
    `to_round` has nodes that need a `total` and a `histogram`, on their `grid`.
    `to_split` has, best first, nodes whose children need `n`. With each come the column, a byte
    for each bin that goes left, the child to fill (None if neither will be searched), and the
    number of leaves so far.
    `leaves` has the leaves by number, which need `moments` once the tree's shape is final.
    """

    cdef readonly list to_measure, to_round, to_split
    cdef readonly dict leaves
    cdef dict nodes
    cdef RemoteNode root, current
    cdef const u64* running  # of the current node
    cdef bint is_waiting

    def __init__(self, table, threads, parameters, directions, interactions, intp n_all_rows):
        BinnedFinder.__init__(self, table, threads, parameters, directions, interactions)
        self.gradients.layout = layout_for(n_all_rows, self.parameters.min_leaf)

    def begin(self, intp n_rows, Grid grid):
        """Forget the last tree."""
        self.nodes, self.root = {}, RemoteNode()
        self.root.n, self.root.grid, self.root.own_grid = n_rows, grid, grid

    def grid_for(self, parts):
        """From the sizes that each shard measured."""
        cdef Sizes part, sizes = Sizes(0, 0, 0, 0, 0, 0)
        for part in parts:
            sizes = joined(sizes, part)
        return grid_for(sizes, self.gradients.layout)

    def running_sums(self, histogram, starts, u64 total):
        """A node's `histogram`, from the sum of what the shards filled."""
        running = np.zeros(self.table.n_cells + SLACK, np.uint64)
        cdef const u64* given = <u64*>address_of(histogram)
        cdef const intp* firsts = <intp*>address_of(starts)
        cdef u64* cells = <u64*>address_of(running)
        cdef const Feature* feature
        cdef u64* bins
        cdef u64 rest
        cdef intp j, b
        for j in range(self.table.n_features):
            feature = &self.table.features[j]
            bins, rest = cells + feature.first_cell, 0
            memcpy(bins, given + firsts[feature.column], feature.n_bins * sizeof(u64))
            bins[feature.common_bin] = 0
            if not is_listed(&self.table.segments[feature.segment]):
                for b in range(feature.n_bins):
                    rest += bins[b]
                bins[feature.common_bin] = total - rest
        for j in range(self.table.n_segments):
            cumulate(&self.table.segments[j], cells, NULL)
        return running

    cdef void round_root(self, const TreeInput* given, Task* root) noexcept nogil:
        cdef NodeState* state = <NodeState*>root.state
        root.n, state.grid, state.total = self.root.n, self.root.grid, self.root.total
        with gil:
            self.to_measure, self.to_split = [], []
            self.to_round = [] if self.nodes else [self.root]
            self.root.key, self.nodes[root.seed] = root.seed, self.root

    cdef Status search(
        self, int thread, const Task* task, const Task* sibling, bint parallel
    ) noexcept nogil:
        """`find_split` searches each node once, however often the tree is grown."""
        return OK

    cdef Status find_split(
        self, int thread, Task* task, TreeBuilder* tree, bint parallel, Branch* branch
    ) noexcept nogil:
        cdef NodeState* state = <NodeState*>task.state
        cdef Status status = OK
        with gil:
            self.current = self.nodes[task.seed]
            histogram = self.current.histogram
            self.running = NULL if histogram is None else <u64*>address_of(histogram)
        tree.n_samples[task.node] = task.n
        branch.found = branch.is_pure = self.is_waiting = False
        state.grid, state.total = self.current.grid, self.current.total
        if not self.current.is_searched:
            if self.running == NULL or not may_split(&self.parameters, task):
                return OK
            status = BinnedFinder.search(self, thread, task, NULL, False)
            self.current.best, self.current.is_searched = state.best, True
        state.best = self.current.best
        status = status or BinnedFinder.find_split(self, thread, task, tree, parallel, branch)
        branch.found = branch.found and not self.is_waiting
        return status

    cdef void scan(self, Filling* filling, const Task* task, bint parallel) noexcept nogil:
        cdef Search search = filling.searches[0][0]
        cdef Cut* best = &filling.workspaces.best[0]
        cdef intp j
        search.running, best.feature = self.running, NULL
        for j in range(filling.n_segments):
            search_segment(&search, &filling.segments[j], filling.workspaces.scratch, best)

    cdef Status encode(
        self, int thread, const Search* search, Cut* cut, TreeBuilder* tree, Node* node
    ) noexcept nogil:
        cdef Search own = search[0]
        own.running = self.running
        return BinnedFinder.encode(self, thread, &own, cut, tree, node)

    cdef Grid measure_node(self, const Task* task, bint parallel) noexcept nogil:
        cdef Grid grid = self.current.grid
        with gil:
            if self.current.own_grid is None:
                self.to_measure.append(self.current)
                self.is_waiting = True
            else:
                grid = self.current.own_grid
        return grid

    cdef void round_node(self, const Task* task, bint parallel) noexcept nogil:
        self.current.grid, self.current.is_searched = (<NodeState*>task.state).grid, False
        self.is_waiting = True
        with gil:
            self.current.histogram = None
            self.to_round.append(self.current)

    cdef Status split(
        self, int thread, const Branch* branch, bint parallel, Task* children, TreeBuilder* tree
    ) noexcept nogil:
        with gil:
            self.current = self.nodes[branch.task.seed]
            if self.current.children is None:
                self.add_children((<NodeState*>branch.task.state).best.left, children)
        return BinnedFinder.split(self, thread, branch, parallel, children, tree)

    cdef int add_children(self, u64 left_total, const Task* tasks) except -1:
        cdef RemoteNode left = RemoteNode(), right = RemoteNode()
        left.key, right.key = tasks[0].seed, tasks[1].seed
        left.total, right.total = left_total, self.current.total - left_total
        left.grid = right.grid = self.current.grid
        self.nodes[left.key], self.nodes[right.key] = left, right
        self.current.children = left, right
        return 0

    cdef intp partition(
        self, int thread, const Branch* branch, bint parallel, const TreeBuilder* tree
    ) noexcept nogil:
        cdef intp n_left
        with gil:
            n_left = (<RemoteNode>self.current.children[0]).n
            if n_left == 0:
                self.ask_to_split(branch, tree, self.marks[thread])
        return max(n_left, 1)  # the grower takes no empty node

    cdef int ask_to_split(
        self, const Branch* branch, const TreeBuilder* tree, u8* goes_left
    ) except -1:
        cdef RemoteNode left = self.current.children[0], right = self.current.children[1]
        cdef Task child = branch.task
        cdef const Feature* feature = self.current.best.feature
        cdef Layout layout = self.gradients.layout
        mark_left_bins(feature, &branch.split.node, tree.levels, goes_left)
        # The rows are not counted yet, so the hessians tell which child is smaller.
        cdef bint is_lighter = hessian_of(left.total, layout) <= hessian_of(right.total, layout)
        lighter = left if is_lighter else right
        child.depth += 1
        self.to_split.append((
            self.current, feature.column, <bytes>goes_left[:feature.n_bins],
            lighter if may_split(&self.parameters, &child) else None, (tree.n_nodes + 1) // 2,
        ))
        return 0

    cdef Status finish_tree(self, TreeBuilder* tree, const u32* leaves) noexcept nogil:
        with gil:
            self.refit(tree)
        return OK

    cdef int refit(self, TreeBuilder* tree) except -1:
        """A leaf whose moments are not known yet gets a value of 0."""
        cdef intp i, left
        cdef RemoteNode node
        nodes, self.leaves = [self.root] * tree.n_nodes, {}
        moments = np.zeros((tree.n_nodes, sizeof(Moments) // sizeof(double)))
        moments[:, 0] = 1
        for i in range(tree.n_nodes):
            node, left = nodes[i], i + tree.nodes[i].jump
            if left != i:
                nodes[left], nodes[left + 1] = node.children
                continue
            self.leaves[i] = node
            if node.moments is not None:
                moments[i] = node.moments
        fit_nodes(tree, <Moments*>address_of(moments), self.parameters.l2)
        return 0
