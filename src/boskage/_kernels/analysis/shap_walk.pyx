"""One tree's path-dependent SHAP values, by quadrature.

On the path to a leaf, let z be the fraction of the training weight that passes all splits on one
feature, and o be 1 if the row passes them too, or else 0. With f(t) = z (1 - t) + o t, the leaf
gives that feature its value times the integral over [0, 1] of (o - z) / f times the product of
every feature's f. Products go down the tree, and their sums over the leaves come back up. Each
edge then credits its feature with the change that it made to (o - z) / f. Every f is in [0, 1],
so nothing grows with depth.

The interaction of two features is the same integral with both of their (o - z) / f. An edge
credits its change to the pair of its own feature and each other one above it.

All rows visit all nodes, so a block of them goes through a tree together, in vectors. The walk is
also compiled for blocks of one row.
"""

from libc.string cimport memset

from ..common.threads cimport ThreadPool
from ..common.types cimport intp, own_doubles, vectorised
from ..tree.nodes cimport (
    FEATURE_MASK, LEVEL_BITS, LEVEL_LIST, MISSING_RIGHT_BIT, Node, Share, TreeView, has_level,
)
from .shap_block cimport POINTS, ROWS, Points, add_scaled, multiply, pass_rows, weigh_edge

cdef enum:
    EDGES_PER_POLL = 4096


cdef bint explain_tree(
    Walk* walk, const TreeView* tree, const Detail* detail, ThreadPool threads, int thread
) noexcept nogil:
    """Add the tree's part to `walk.values`. False if it was interrupted."""
    cdef intp depth, first = 0
    walk.tree, walk.covers = tree, detail.covers
    while first < detail.n_points and detail.depth:
        start_pass(walk, detail, first)
        first += walk.points.n
        depth = 0
        while depth >= 0:
            if threads.stopped(thread):
                return False
            if walk.width == 1:
                advance_row(walk, &depth)
            else:
                advance_block(walk, &depth)
    return True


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
    for r in range(points.n * walk.width):
        root.products[r] = 1
    for r in range(ROWS):
        root.hot[r] = 1
    root.zero_fraction, root.node, root.n_visited = 1, walk.tree.nodes, 0


cdef vectorised advance_block(Walk* walk, intp* position) noexcept nogil:
    advance(walk, position, ROWS)


cdef vectorised advance_row(Walk* walk, intp* position) noexcept nogil:
    advance(walk, position, 1)


cdef inline void advance(Walk* walk, intp* position, intp width) noexcept nogil:
    """Go on, depth first, for a while. The depth ends at -1."""
    cdef intp _, depth = position[0]
    cdef Step* step
    for _ in range(EDGES_PER_POLL):
        step = walk.path + depth
        if step.n_visited == 2:
            leave_split(walk, depth, width)
            depth -= 1
            if depth < 0:
                break
            continue
        if step.n_visited == 0:
            route(walk, step.node, step.right, width)
        enter_child(walk, step, step + 1, width)
        if step[1].node.jump == 0:
            leave_leaf(walk, depth + 1, width)
        else:
            depth += 1
            walk.latest[step[1].feature] = depth
    position[0] = depth


cdef inline void route(
    const Walk* walk, const Node* node, own_doubles right, intp width
) noexcept nogil:
    cdef const double* x = walk.X + <intp>walk.used_index[node.feature & FEATURE_MASK] * width
    cdef double threshold = node.threshold, missing = node.feature >> MISSING_RIGHT_BIT
    cdef intp r
    if node.feature & (LEVEL_BITS | LEVEL_LIST):
        for r in range(width):
            right[r] = has_level(node, walk.tree.levels, x[r])
    else:
        for r in range(width):
            right[r] = missing if x[r] != x[r] else 1.0 if x[r] > threshold else 0.0


cdef inline void enter_child(const Walk* walk, Step* parent, Step* step, intp width) noexcept nogil:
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
    step.zero_fraction = earlier.zero_fraction * ratio
    weigh_edge(
        &walk.points, step.zero_fraction, earlier.inverse, step.inverse, step.slope, stays_hot,
        turns_cold
    )
    pass_rows(earlier.hot, parent.right, side, step.hot, width)
    for q in range(walk.points.n):
        multiply(
            parent.products + q * width, earlier.hot, step.hot, stays_hot[q], turns_cold[q], ratio,
            step.products + q * width, width,
        )


cdef inline void integrate(
    const Walk* walk, const Step* step, const double* cells, own_doubles credit, intp width
) noexcept nogil:
    """The integral of `cells` times the change that a step made to (o - z) / f."""
    cdef const Step* earlier = walk.path + step.earlier
    cdef double stays_hot, turns_cold
    cdef intp q, r
    for r in range(width):
        credit[r] = 0
    for q in range(walk.points.n):
        stays_hot = step.slope[q] - earlier.slope[q]
        turns_cold = walk.points.cold_slope[q] - earlier.slope[q]
        for r in range(width):
            credit[r] += cells[q * width + r] * (stays_hot if step.hot[r] else turns_cold)
    for r in range(width):
        credit[r] *= earlier.hot[r]


cdef inline double* values_of(
    const Walk* walk, const Step* step, const Step* other, intp column
) noexcept nogil:
    cdef intp cell = walk.used_index[step.feature] * walk.n_paired + walk.used_index[other.feature]
    return walk.values + (cell * walk.n_columns + column) * walk.width


cdef inline void credit_pairs(
    const Walk* walk, intp depth, const double* cells, intp column, double scale, intp width
) noexcept nogil:
    """As `integrate`, times the (o - z) / f of each other feature on the path so far."""
    cdef const Step* step = walk.path + depth
    cdef const Step* earlier = walk.path + step.earlier
    cdef const Step* other
    cdef double changes[POINTS * ROWS]
    cdef double if_hot[ROWS]
    cdef double if_cold[ROWS]
    cdef double stays_hot, turns_cold
    cdef double* values
    cdef intp above, q, r
    for r in range(width):
        if_cold[r] = 0
    for q in range(walk.points.n):
        stays_hot = scale * (step.slope[q] - earlier.slope[q])
        turns_cold = scale * (walk.points.cold_slope[q] - earlier.slope[q])
        for r in range(width):
            changes[q * width + r] = (
                cells[q * width + r] * earlier.hot[r] * (stays_hot if step.hot[r] else turns_cold)
            )
        add_scaled(if_cold, changes + q * width, -1 / (1 - walk.points.at[q]), 1, width)
    for above in range(1, depth):
        other = walk.path + above
        if walk.latest[other.feature] != above or other.feature == step.feature:
            continue
        for r in range(width):
            if_hot[r] = 0
        for q in range(walk.points.n):
            add_scaled(if_hot, changes + q * width, other.inverse[q], 1, width)
        for r in range(width):
            if_hot[r] *= 1 - other.zero_fraction
        values = values_of(walk, step, other, column)
        for r in range(width):
            values[r] += if_hot[r] if other.hot[r] else if_cold[r]


cdef inline void leave_leaf(Walk* walk, intp depth, intp width) noexcept nogil:
    cdef const TreeView* tree = walk.tree
    cdef const Step* step = walk.path + depth
    cdef const double* values = tree.values + (step.node - tree.nodes) * tree.n_values
    cdef const Share* share
    cdef double credit[ROWS]
    cdef intp k
    integrate(walk, step, step.products, credit, width)
    for k in range(tree.n_values):
        # A constant has no SHAP value, and without the root's, less cancels.
        add_leaf_value(walk, depth, credit, k, values[k] - tree.values[k], width)
    if tree.n_values == 0:
        share = tree.shares + step.node.first_share
        add_leaf_value(walk, depth, credit, share.column, share.value, width)
        while not share.last:
            share += 1
            add_leaf_value(walk, depth, credit, share.column, share.value, width)


cdef inline void add_leaf_value(
    Walk* walk, intp depth, const double* credit, intp column, double value, intp width
) noexcept nogil:
    cdef Step* step = walk.path + depth
    column += walk.tree.column - walk.first_column
    if column < 0:
        return
    cdef Sum* total = walk.innermost[column]
    if total == NULL or total.depth != depth - 1:
        total = open_sum(walk, column)
        attach(total, step - 1, depth - 1)
    add_scaled(values_of(walk, step, step, column), credit, value * walk.tree.weight, 1, width)
    add_scaled(total.cells, step.products, value * walk.tree.weight, walk.points.n, width)
    if walk.n_paired:
        credit_pairs(walk, depth, step.products, column, value * walk.tree.weight, width)


cdef inline void leave_split(Walk* walk, intp depth, intp width) noexcept nogil:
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
        integrate(walk, step, total.cells, credit, width)
        add_scaled(values_of(walk, step, step, total.column), credit, 1, 1, width)
        if walk.n_paired:
            credit_pairs(walk, depth, total.cells, total.column, 1, width)
        if total.outer != NULL and total.outer.depth == depth - 1:
            add_scaled(total.outer.cells, total.cells, 1, walk.points.n, width)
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
    memset(total.cells, 0, walk.points.n * walk.width * sizeof(double))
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
