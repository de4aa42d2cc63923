"""Path-dependent SHAP values by quadrature.

On the path to a leaf, let z be the share of the training weight that passes all splits on one
feature, and o be 1 if the row passes them too, or else 0. With f(t) = z (1 - t) + o t, the leaf
gives that feature its value times the integral over [0, 1] of (o - z) / f times the product of
every feature's f. Products go down the tree, and their sums over the leaves come back up. Each
edge then credits its feature with the change that it made to (o - z) / f. Every f is in [0, 1],
so nothing grows with depth.

All rows visit all nodes, so a block of them goes through a tree together, in vectors.
"""

from libc.math cimport ceil, sqrt
from libc.string cimport memset

import numpy as np

from .base cimport INTERRUPTED, OK, Status, intp, own_doubles, u32, vectorised
from .memory cimport Arena, address_of
from .nodes cimport (
    FEATURE_MASK, LEVEL_BITS, LEVEL_LIST, MISSING_RIGHT_BIT, Node, Share, has_level, position_in,
)
from .predict cimport Predictor, TreeView
from .threads cimport Team

cdef enum:
    ROWS = 32
    POINTS = 16  # in one pass over a tree; deep trees take several passes
    EDGES_PER_POLL = 4096

BLOCK_ROWS = ROWS

ctypedef struct Points:
    double at[POINTS]
    double weight[POINTS]
    double cold_slope[POINTS]  # weight (o - z) / f where o is 0, which is the same for any z
    intp n

cdef struct Sum:
    # Of value times product, over the leaves so far below one step, for one column.
    double cells[POINTS * ROWS]  # [point, row]
    Sum* outer  # the same column's, at a step nearer the root
    Sum* next  # of the same step, or the next spare one
    intp column
    intp depth
    intp _padding[4]  # to whole cache lines

ctypedef struct Step:
    # A node on the current path, and the edge into it. A row is hot while o is 1.
    double products[POINTS * ROWS]  # [point, row]
    double hot[ROWS]
    double right[ROWS]  # whether the node's own split sends a row right
    double inverse[POINTS]  # 1 / f of a hot row
    double slope[POINTS]  # weight (o - z) / f of a hot row
    double share  # z
    intp feature
    intp earlier  # the depth of the last step on the same feature, or 0
    const Node* node
    intp n_visited  # of its children
    Sum* sums  # only for the columns that have turned up, which makes many classes cheap
    intp _padding[2]

ctypedef struct Walk:
    # One thread's state.
    Step* path
    u32* latest  # for each feature, the depth of its last step on the path, or 0
    Sum** innermost  # for each column
    Sum* spare
    Sum* unused
    Points points
    const TreeView* tree
    const double* covers
    const u32* slots  # each feature's place among those that any tree uses
    const double* X  # [slot, row]
    double* values  # [slot, column, row]
    intp n_columns
    intp first_column

ctypedef struct Detail:
    const double* covers
    intp depth
    intp n_distinct  # the most features on one path
    const double* rule  # the points, and then their weights
    intp n_points

ctypedef struct Visit:
    const Node* node
    intp n_visited


cdef class Explainer:
    """Works out `n_columns` of the trees' sum, from `first_column` to the last.

    `rule(n)` gives the n points of a Gauss-Legendre rule on [0, 1] above their weights.
    """

    cdef readonly object features  # those that any tree uses
    cdef u32[::1] slots
    cdef Predictor predictor
    cdef Team team
    cdef Arena arena
    cdef list rules
    cdef Detail* details
    cdef Walk** walks
    cdef Visit** visits
    cdef const double[:, :, ::1] X
    cdef double[:, :, :, :, ::1] values

    def __init__(self, Predictor predictor, trees, intp first_column, intp n_columns, rule, team):
        cdef intp t, depth = 0, n_sums = 0, n_features = trees[0].n_features
        cdef Detail* detail
        cdef Walk* walk
        self.predictor, self.team, self.arena, self.rules = predictor, team, Arena(), []
        self.details = <Detail*>self.arena.take(len(trees), sizeof(Detail))
        self.walks = <Walk**>self.arena.take(team.size, sizeof(Walk*))
        self.visits = <Visit**>self.arena.take(team.size, sizeof(Visit*))
        most_leaves = max([tree.n_leaves for tree in trees])
        for t in range(team.size):
            self.walks[t] = <Walk*>self.arena.take(1, sizeof(Walk))
            self.walks[t].latest = <u32*>self.arena.take(n_features, sizeof(u32))
            self.visits[t] = <Visit*>self.arena.take(most_leaves, sizeof(Visit))
        self.slots = slots = np.zeros(n_features, np.uint32)
        self.team.finish(measure_tree, <void*>self, len(trees))
        self.features = np.flatnonzero(slots)
        slots[self.features] = np.arange(len(self.features))

        for t, tree in enumerate(trees):
            detail = self.details + t
            detail.covers = <const double*>address_of(tree.weighted_n_node_samples)
            detail.n_points = count_points(detail.n_distinct)
            self.rules.append(rule(detail.n_points))
            detail.rule = <const double*>address_of(self.rules[t])
            depth = max(depth, detail.depth)
            n_terms = tree.values.size + tree.n_leaves * tree.n_outputs + len(tree.shares)
            n_sums = max(n_sums, min(n_terms, tree.n_classes.sum() * detail.depth))
        for t in range(team.size):
            walk = self.walks[t]
            walk.path = <Step*>self.arena.take(depth + 1, sizeof(Step))
            walk.innermost = <Sum**>self.arena.take(n_columns, sizeof(Sum*))
            walk.unused = <Sum*>self.arena.take(n_sums, sizeof(Sum))
            walk.slots, walk.first_column, walk.n_columns = &self.slots[0], first_column, n_columns

    def add(self, X, values):
        """Add to `values[part, block, feature, column, row]` for `X[block, feature, row]`.

        Both hold only `features`. The trees are dealt out among the parts.
        """
        self.X, self.values = X, values
        self.team.finish(explain_block, <void*>self, values.shape[0] * values.shape[1])


cdef intp count_points(intp n_features) noexcept:
    """n points are exact for 2n features. For d features beyond that, the integrand is at most
    cosh(s)^d on the Bernstein ellipse of radius e^s, so the error falls as exp(-2 n² / d).
    """
    return max(min((n_features + 1) // 2, <intp>ceil(sqrt(22.0 * n_features))), 1)


cdef Status measure_tree(void* context, intp t, int thread) noexcept nogil:
    """Find a tree's depth and the most features on a path, and mark the features that it uses."""
    cdef Detail* detail = (<Explainer>context).details + t
    cdef Visit* path = (<Explainer>context).visits[thread]
    cdef u32* uses = (<Explainer>context).walks[thread].latest
    cdef u32* used = &(<Explainer>context).slots[0]
    cdef intp depth = 0, n_distinct = 0
    cdef const Node* node
    cdef u32 feature
    path[0] = Visit((<Explainer>context).predictor.trees[t].nodes, 0)
    while depth >= 0:
        node = path[depth].node
        feature = node.feature & FEATURE_MASK
        if node.jump == 0:
            detail.depth = max(detail.depth, depth)
            detail.n_distinct = max(detail.n_distinct, n_distinct)
            depth -= 1
        elif path[depth].n_visited == 2:
            uses[feature] -= 1
            n_distinct -= uses[feature] == 0
            depth -= 1
        else:
            if path[depth].n_visited == 0:
                n_distinct += uses[feature] == 0
                uses[feature] += 1
                if not used[feature]:  # needless writes would bounce the line between cores
                    used[feature] = True
            path[depth + 1] = Visit(node + node.jump + path[depth].n_visited, 0)
            path[depth].n_visited += 1
            depth += 1
    return OK


cdef Status explain_block(void* context, intp task, int thread) noexcept nogil:
    cdef Walk* walk = (<Explainer>context).walks[thread]
    cdef intp n_parts = (<Explainer>context).values.shape[0]
    cdef intp block = task // n_parts, part = task % n_parts, t = part, first
    cdef const Detail* detail
    walk.X = &(<Explainer>context).X[block, 0, 0]
    walk.values = &(<Explainer>context).values[part, block, 0, 0, 0]
    while t < (<Explainer>context).predictor.n_trees:
        detail = (<Explainer>context).details + t
        walk.tree, walk.covers = (<Explainer>context).predictor.trees + t, detail.covers
        first = 0
        while first < detail.n_points and detail.depth:
            start_pass(walk, detail, first)
            first += walk.points.n
            if not finish_pass(walk, <void*>(<Explainer>context).team, thread):
                return INTERRUPTED
        t += n_parts
    return OK


cdef void start_pass(Walk* walk, const Detail* detail, intp first) noexcept nogil:
    """Take the next points. The root's step stands for any feature that is not yet on the path."""
    cdef Points* points = &walk.points
    cdef Step* root = walk.path
    cdef intp q, r
    points.n = min(detail.n_points - first, <intp>POINTS)
    for q in range(POINTS):
        points.at[q] = detail.rule[first + min(q, points.n - 1)]
        points.weight[q] = detail.rule[detail.n_points + first + min(q, points.n - 1)]
        points.cold_slope[q] = -points.weight[q] / (1 - points.at[q])
        root.inverse[q] = 1
    for r in range(points.n * ROWS):
        root.products[r] = 1
    for r in range(ROWS):
        root.hot[r] = 1
    root.share, root.node, root.n_visited = 1, walk.tree.nodes, 0


cdef bint finish_pass(Walk* walk, void* team, int thread) noexcept nogil:
    cdef intp depth = 0
    while depth >= 0:
        if (<Team>team).stopped(thread):
            return False
        advance(walk, &depth)
    return True


cdef vectorised advance(Walk* walk, intp* position) noexcept nogil:
    """Go on, depth first, for a while. The depth ends at -1."""
    cdef intp _, depth = position[0]
    cdef Step* step
    for _ in range(EDGES_PER_POLL):
        step = walk.path + depth
        if step.n_visited == 2:
            leave_split(walk, depth)
            depth -= 1
            if depth < 0:
                break
            continue
        if step.n_visited == 0:
            route(walk, step.node, step.right)
        enter_child(walk, step, step + 1)
        if step[1].node.jump == 0:
            leave_leaf(walk, depth + 1)
        else:
            depth += 1
            walk.latest[step[1].feature] = depth
    position[0] = depth


cdef inline void route(const Walk* walk, const Node* node, own_doubles right) noexcept nogil:
    cdef const double* x = walk.X + <intp>walk.slots[node.feature & FEATURE_MASK] * ROWS
    cdef double threshold = node.threshold, missing = node.feature >> MISSING_RIGHT_BIT
    cdef intp r
    if node.feature & (LEVEL_BITS | LEVEL_LIST):
        for r in range(ROWS):
            right[r] = has_level(node, walk.tree.levels, x[r])
    else:
        for r in range(ROWS):
            right[r] = missing if x[r] != x[r] else 1.0 if x[r] > threshold else 0.0


cdef inline void enter_child(const Walk* walk, Step* parent, Step* step) noexcept nogil:
    """Replace the feature's f in the products by what it is after one more split."""
    cdef const Node* left = parent.node + parent.node.jump
    cdef const double* covers = walk.covers + (left - walk.tree.nodes)
    cdef intp q, side = parent.n_visited
    cdef double ratio = covers[side] / (covers[0] + covers[1])
    cdef double stays_hot[POINTS]
    cdef double turns_cold[POINTS]
    parent.n_visited += 1
    step.node, step.n_visited = left + side, 0
    step.feature = parent.node.feature & FEATURE_MASK
    step.earlier = walk.latest[step.feature]
    cdef const Step* earlier = walk.path + step.earlier
    step.share = earlier.share * ratio
    weigh_edge(
        &walk.points, step.share, earlier.inverse, step.inverse, step.slope, stays_hot, turns_cold
    )
    pass_rows(earlier.hot, parent.right, side, step.hot)
    for q in range(walk.points.n):
        multiply(
            parent.products + q * ROWS, earlier.hot, step.hot, stays_hot[q], turns_cold[q], ratio,
            step.products + q * ROWS,
        )


cdef inline void weigh_edge(
    const Points* points, double share, const double* earlier_inverse, own_doubles inverse,
    own_doubles slope, own_doubles stays_hot, own_doubles turns_cold,
) noexcept nogil:
    cdef double cold
    cdef intp q
    for q in range((points.n + 7) & ~7):
        cold = share * (1 - points.at[q])
        inverse[q] = 1 / (cold + points.at[q])
        slope[q] = points.weight[q] * (1 - share) * inverse[q]
        stays_hot[q] = (cold + points.at[q]) * earlier_inverse[q]
        turns_cold[q] = cold * earlier_inverse[q]


cdef inline void pass_rows(
    const double* was_hot, const double* right, double side, own_doubles hot
) noexcept nogil:
    cdef intp r
    for r in range(ROWS):
        hot[r] = was_hot[r] * (1.0 if right[r] == side else 0.0)


cdef inline void multiply(
    const double* before, const double* was_hot, const double* hot, double stays_hot,
    double turns_cold, double stays_cold, own_doubles after,
) noexcept nogil:
    cdef double cold
    cdef intp r
    for r in range(ROWS):
        cold = turns_cold if was_hot[r] else stays_cold
        after[r] = before[r] * (stays_hot if hot[r] else cold)


cdef inline void integrate(
    const Walk* walk, const Step* step, const double* cells, own_doubles credit
) noexcept nogil:
    """The integral of `cells` times the change that a step made to (o - z) / f."""
    cdef const Step* earlier = walk.path + step.earlier
    cdef double stays_hot, turns_cold
    cdef intp q, r
    for r in range(ROWS):
        credit[r] = 0
    for q in range(walk.points.n):
        stays_hot = step.slope[q] - earlier.slope[q]
        turns_cold = walk.points.cold_slope[q] - earlier.slope[q]
        for r in range(ROWS):
            credit[r] += cells[q * ROWS + r] * (stays_hot if step.hot[r] else turns_cold)
    for r in range(ROWS):
        credit[r] *= earlier.hot[r]


cdef inline void add_scaled(
    own_doubles sums, const double* terms, double scale, intp n_points
) noexcept nogil:
    cdef intp q, r
    for q in range(n_points):
        for r in range(ROWS):
            sums[q * ROWS + r] += scale * terms[q * ROWS + r]


cdef inline double* values_of(const Walk* walk, const Step* step, intp column) noexcept nogil:
    return walk.values + (walk.slots[step.feature] * walk.n_columns + column) * ROWS


cdef inline void leave_leaf(Walk* walk, intp depth) noexcept nogil:
    cdef const TreeView* tree = walk.tree
    cdef const Step* step = walk.path + depth
    cdef const double* values = tree.values + (step.node - tree.nodes) * tree.n_values
    cdef const Share* share
    cdef double credit[ROWS]
    cdef intp k
    integrate(walk, step, step.products, credit)
    for k in range(tree.n_values):
        # A constant has no SHAP value, and without the root's, less cancels.
        add_leaf_value(walk, depth, credit, k, values[k] - tree.values[k])
    if tree.n_values == 0:
        share = tree.shares + position_in(step.node)
        add_leaf_value(walk, depth, credit, share.column, share.value)
        while not share.last:
            share += 1
            add_leaf_value(walk, depth, credit, share.column, share.value)


cdef inline void add_leaf_value(
    Walk* walk, intp depth, const double* credit, intp column, double value
) noexcept nogil:
    cdef Step* step = walk.path + depth
    column += walk.tree.column - walk.first_column
    if column < 0:
        return
    cdef Sum* total = walk.innermost[column]
    if total == NULL or total.depth != depth - 1:
        total = open_sum(walk, column)
        attach(total, step - 1, depth - 1)
    add_scaled(values_of(walk, step, column), credit, value * walk.tree.weight, 1)
    add_scaled(total.cells, step.products, value * walk.tree.weight, walk.points.n)


cdef inline void leave_split(Walk* walk, intp depth) noexcept nogil:
    """Credit the edge into a finished node, and hand the node's sums to its parent."""
    cdef Step* step = walk.path + depth
    cdef double credit[ROWS]
    cdef Sum* total
    while step.sums != NULL:
        total = step.sums
        step.sums = total.next
        if depth == 0:
            close_sum(walk, total)
            continue
        integrate(walk, step, total.cells, credit)
        add_scaled(values_of(walk, step, total.column), credit, 1, 1)
        if total.outer != NULL and total.outer.depth == depth - 1:
            add_scaled(total.outer.cells, total.cells, 1, walk.points.n)
            close_sum(walk, total)
        else:
            attach(total, step - 1, depth - 1)
    walk.latest[step.feature] = step.earlier


cdef inline Sum* open_sum(Walk* walk, intp column) noexcept nogil:
    cdef Sum* total = walk.spare
    if total == NULL:
        total = walk.unused
        walk.unused += 1
    walk.spare = total.next
    memset(total.cells, 0, walk.points.n * ROWS * sizeof(double))
    total.column, total.outer = column, walk.innermost[column]
    walk.innermost[column] = total
    return total


cdef inline void attach(Sum* total, Step* step, intp depth) noexcept nogil:
    total.depth, total.next = depth, step.sums
    step.sums = total


cdef inline void close_sum(Walk* walk, Sum* total) noexcept nogil:
    walk.innermost[total.column] = total.outer
    total.next = walk.spare
    walk.spare = total
