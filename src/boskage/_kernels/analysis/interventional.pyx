"""SHAP values against a background table.

Take a row and a background row. Where they part at a split, the path can follow either, and must
then follow the same one at later splits on that feature. If a leaf's path follows the row for a
features and the background for b, each of the former gains its value times (a - 1)! b! / (a + b)!,
and each of the latter loses its value times a! (b - 1)! / (a + b)!.

Pairs that have gone the same way so far are taken together, as a set of rows and a set of
background rows. A subtree only reorders the ids that it is given, so others can share them.
"""

from ..common.memory cimport Arena
from ..common.threads cimport ThreadPool
from ..common.types cimport INTERRUPTED, OK, Status, intp, u32
from ..predict.predictor cimport Predictor
from ..tree.nodes cimport FEATURE_MASK, Node, TreeView
from .row_sets cimport Rows, Term, partition, read_leaf

cdef enum:
    VISITS_PER_POLL = 256

cdef enum Side:
    ROW = 0
    BACKGROUND = 1
    NEITHER = 2

ctypedef struct Choice:
    u32 feature
    Side follows

ctypedef struct Visit:
    const Node* node
    Rows sets[2]  # by side
    u32 counts[2]  # a and b
    double weight  # a! b! / (a + b)!
    Choice latest

ctypedef struct Scratch:
    Visit* stack
    Choice* choices  # along the path
    u32* positions  # of each feature in `choices`, if it is there
    u32* ids[2]
    Term* terms


cdef class BackgroundExplainer:
    """`background` is [feature, row], and `index` gives each feature's place in it."""

    cdef Predictor predictor
    cdef ThreadPool threads
    cdef Arena arena
    cdef Scratch* scratch
    cdef const u32[::1] index
    cdef const double[:, ::1] background
    cdef const double[:, ::1] X
    cdef double[:, :, :, ::1] values
    cdef intp block_rows

    def __init__(
        self, Predictor predictor, index, background, intp n_columns, intp block_rows, threads
    ):
        cdef intp t, most_nodes = 0
        cdef Scratch* scratch
        self.predictor, self.threads, self.arena = predictor, threads, Arena()
        self.index, self.background, self.block_rows = index, background, block_rows
        for t in range(predictor.n_trees):
            most_nodes = max(most_nodes, predictor.trees[t].n_nodes)
        self.scratch = <Scratch*>self.arena.take(threads.size, sizeof(Scratch))
        for t in range(threads.size):
            scratch = self.scratch + t
            # A split leaves up to six visits, and at most half of the nodes are on one path.
            scratch.stack = <Visit*>self.arena.take(3 * most_nodes, sizeof(Visit))
            scratch.choices = <Choice*>self.arena.take(len(background), sizeof(Choice))
            scratch.positions = <u32*>self.arena.take(len(background), sizeof(u32))
            scratch.ids[0] = <u32*>self.arena.take(block_rows, sizeof(u32))
            scratch.ids[1] = <u32*>self.arena.take(background.shape[1], sizeof(u32))
            scratch.terms = <Term*>self.arena.take(n_columns, sizeof(Term))

    def add(self, X, values):
        """Add to `values[part, feature, column, row]` for `X[feature, row]`, summing over the
        background. The trees are divided among the parts.
        """
        self.X, self.values = X, values
        n_blocks = (X.shape[1] + self.block_rows - 1) // self.block_rows
        self.threads.finish(explain_block, <void*>self, len(values) * n_blocks)


cdef Status explain_block(void* context, intp task, int thread) noexcept nogil:
    return explain_trees(<BackgroundExplainer>context, task, thread)


cdef Status explain_trees(BackgroundExplainer self, intp task, int thread) noexcept nogil:
    cdef Scratch* scratch = self.scratch + thread
    cdef intp i, n_waiting, n_visits = 0, n_parts = self.values.shape[0]
    cdef intp first = task // n_parts * self.block_rows, part = task % n_parts, t = part
    cdef const TreeView* tree
    cdef Visit root, visit
    root.sets[0] = Rows(scratch.ids[0], min(self.block_rows, self.X.shape[1] - first))
    root.sets[1] = Rows(scratch.ids[1], self.background.shape[1])
    root.counts[0] = root.counts[1] = 0
    root.weight, root.latest = 1, Choice(0, NEITHER)
    for i in range(root.sets[0].n):
        root.sets[0].ids[i] = first + i
    for i in range(root.sets[1].n):
        root.sets[1].ids[i] = i

    while t < self.predictor.n_trees:
        tree = self.predictor.trees + t
        root.node = tree.nodes
        scratch.stack[0], n_waiting = root, 1
        while n_waiting:
            n_visits += 1
            if n_visits % VISITS_PER_POLL == 0 and self.threads.stopped(thread):
                return INTERRUPTED
            n_waiting -= 1
            visit = scratch.stack[n_waiting]
            if visit.latest.follows != NEITHER:
                i = visit.counts[0] + visit.counts[1] - 1
                scratch.choices[i], scratch.positions[visit.latest.feature] = visit.latest, i
            if visit.node.jump:
                n_waiting += split(self, tree, scratch, &visit, scratch.stack + n_waiting)
            else:
                credit_leaf(self, tree, scratch, &visit, part)
        t += n_parts
    return OK


cdef inline intp split(
    BackgroundExplainer self, const TreeView* tree, const Scratch* scratch, const Visit* visit,
    Visit* children,
) noexcept nogil:
    """List the visits to a node's children, and count them."""
    cdef u32 feature = self.index[visit.node.feature & FEATURE_MASK]
    cdef u32 position = scratch.positions[feature]
    cdef intp child, n = 0
    cdef Side follows = NEITHER
    cdef Rows rows[2]
    cdef Rows others[2]
    if position < visit.counts[0] + visit.counts[1]:
        if scratch.choices[position].feature == feature:
            follows = scratch.choices[position].follows
    send(visit.sets[0], &self.X[feature, 0], visit.node, tree, follows == BACKGROUND, rows)
    send(visit.sets[1], &self.background[feature, 0], visit.node, tree, follows == ROW, others)
    for child in range(2):
        if rows[child].n and others[child].n:
            enter(visit, child, rows[child], others[child], Choice(feature, NEITHER), children + n)
            n += 1
        if follows == NEITHER and rows[child].n and others[1 - child].n:
            enter(visit, child, rows[child], others[1 - child], Choice(feature, ROW), children + n)
            enter(
                visit, 1 - child, rows[child], others[1 - child], Choice(feature, BACKGROUND),
                children + n + 1,
            )
            n += 2
    return n


cdef inline void send(
    Rows rows, const double* x, const Node* node, const TreeView* tree, bint both_ways, Rows* parts
) noexcept nogil:
    cdef intp n_left
    if both_ways:
        parts[0] = parts[1] = rows
    else:
        n_left = partition(rows, x, node, tree.levels)
        parts[0], parts[1] = Rows(rows.ids, n_left), Rows(rows.ids + n_left, rows.n - n_left)


cdef inline void enter(
    const Visit* parent, intp child, Rows rows, Rows others, Choice choice, Visit* visit
) noexcept nogil:
    cdef u32 a = parent.counts[0] + (choice.follows == ROW)
    cdef u32 b = parent.counts[1] + (choice.follows == BACKGROUND)
    visit.node = parent.node + parent.node.jump + child
    visit.sets[0], visit.sets[1], visit.counts[0], visit.counts[1] = rows, others, a, b
    visit.weight, visit.latest = parent.weight, choice
    if choice.follows != NEITHER:
        visit.weight *= <double>(a if choice.follows == ROW else b) / (a + b)


cdef inline void credit_leaf(
    BackgroundExplainer self, const TreeView* tree, const Scratch* scratch, const Visit* visit,
    intp part,
) noexcept nogil:
    cdef Rows rows = visit.sets[0]
    cdef intp c, i, k
    cdef double value, gain
    cdef double gains[2]
    cdef double* values
    for k in range(read_leaf(tree, visit.node, scratch.terms)):
        # A constant has no SHAP value, and without the root's, less cancels.
        value = scratch.terms[k].value - (tree.weight * tree.values[k] if tree.n_values else 0)
        value *= visit.weight * visit.sets[1].n
        gains[0], gains[1] = value / max(visit.counts[0], 1), -value / max(visit.counts[1], 1)
        for c in range(visit.counts[0] + visit.counts[1]):
            values = &self.values[part, scratch.choices[c].feature, scratch.terms[k].column, 0]
            gain = gains[<intp>scratch.choices[c].follows]
            for i in range(rows.n):
                values[rows.ids[i]] += gain
