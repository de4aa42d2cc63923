"""Brute-force CART, sharing no code or formula with the kernels."""

import itertools

import numpy as np
import pytest


def loss(criterion, y, w):
    """The weighted impurity of the rows, averaged over the outputs."""
    if y.ndim == 2:
        return np.mean([loss(criterion, column, w) for column in y.T])
    if criterion in ("gini", "entropy"):
        shares = np.bincount(y.astype(int), w) / w.sum()
        shares = shares[shares > 0]
        return w.sum() * shares @ (1 - shares if criterion == "gini" else -np.log2(shares))
    if criterion == "absolute_error":
        return (np.abs(y[:, None] - y) @ w).min()
    mean = w @ y / w.sum()
    if criterion == "poisson":
        return w[y > 0] @ (y[y > 0] * np.log(y[y > 0] / mean))
    return w @ (y - mean) ** 2


def partitions(x, categorical):
    """Every way to send rows left by one column."""
    missing = np.isnan(x)
    values = np.unique(x[~missing])
    if categorical:
        for size in range(1, len(values) + 1):
            for subset in itertools.combinations(values, size):
                yield np.isin(x, subset)
        return
    for value in values:
        yield x <= value
        if missing.any():
            yield (x <= value) | missing


def least_loss(criterion, X, y, w, categorical=(), min_rows=1, min_weight=0):
    """The children's loss under the best allowed split, or inf if there is none."""
    best = np.inf
    for j, x in enumerate(X.T):
        for left in partitions(x, j in categorical):
            sides = left, ~left
            if any(side.sum() < min_rows or w[side].sum() < min_weight for side in sides):
                continue
            if criterion == "poisson" and not all(y[side].any() for side in sides):
                continue
            best = min(best, sum(loss(criterion, y[side], w[side]) for side in sides))
    return best


def goes_left(model, node, x):
    tree = model.tree_
    if tree.is_categorical[node]:
        levels = np.array(model.categories_[tree.feature[node]], float)
        return ~np.isin(x, levels[tree.right_levels(node)])
    return np.where(np.isnan(x), tree.missing_go_to_left[node], x <= tree.threshold[node])


def assert_exact(model, X, y, w, categorical=()):
    """Check each node's statistics, its threshold, and that no other split is better."""
    tree, criterion = model.tree_, model.criterion
    min_weight = model.min_weight_fraction_leaf * w.sum()
    leaves, waiting = np.full(len(X), -1), [(0, 0, np.flatnonzero(w))]
    while waiting:
        node, depth, rows = waiting.pop()
        own = loss(criterion, y[rows], w[rows])
        slack = {"rel": 1e-8, "abs": 1e-9 * own + 1e-12}
        assert tree.n_node_samples[node] == len(rows) >= model.min_samples_leaf
        assert tree.weighted_n_node_samples[node] == pytest.approx(w[rows].sum())
        assert tree.impurity[node] * w[rows].sum() == pytest.approx(own, **slack)
        best = np.inf
        if depth != model.max_depth and np.ptp(y[rows], axis=0).any():
            limits = model.min_samples_leaf, min_weight
            best = least_loss(criterion, X[rows], y[rows], w[rows], categorical, *limits)
        assert (tree.children_left[node] < 0) == (best == np.inf)
        if best == np.inf:
            leaves[rows] = node
            continue
        x = X[rows, tree.feature[node]]
        left = goes_left(model, node, x)
        found = sum(loss(criterion, y[side], w[side]) for side in (rows[left], rows[~left]))
        assert found == pytest.approx(best, **slack)
        if np.isfinite(tree.threshold[node]):
            assert tree.threshold[node] == np.nanmax(x[left]) / 2 + np.nanmin(x[~left]) / 2
        waiting.append((tree.children_left[node], depth + 1, rows[left]))
        waiting.append((tree.children_right[node], depth + 1, rows[~left]))
    np.testing.assert_array_equal(model.apply(X)[w > 0], leaves[w > 0])


def assert_least_squares(model, X, y, w, l2=0):
    """Check each split of a tree of squared error, quickly enough for thousands of rows."""
    tree, waiting = model.tree_, [(0, 0, np.flatnonzero(w))]

    def explained(lefts, rows):
        sides = np.array([lefts, ~lefts])
        sides = sides[:, (sides.sum(axis=2) >= model.min_samples_leaf).all(axis=0)]
        squares = (sides @ (w * y)[rows]) ** 2 / (sides @ w[rows] + l2)
        return squares.sum(axis=0).max(initial=-np.inf)

    while waiting:
        node, depth, rows = waiting.pop()
        assert tree.n_node_samples[node] == len(rows)
        if depth == model.max_depth:
            continue
        best = max(explained(prefixes(x), rows) for x in X[rows].T)
        if tree.children_left[node] < 0:
            assert best <= (w * y)[rows].sum() ** 2 / (w[rows].sum() + l2) * (1 + 1e-9)
            continue
        left = goes_left(model, node, X[rows, tree.feature[node]])
        assert explained(left[None], rows) == pytest.approx(best, rel=1e-9)
        waiting.append((tree.children_left[node], depth + 1, rows[left]))
        waiting.append((tree.children_right[node], depth + 1, rows[~left]))


def prefixes(x):
    """The partitions of a column of numbers, as [partition, row]."""
    lefts, missing = x <= np.unique(x)[:, None], np.isnan(x)
    return np.vstack([lefts, lefts | missing]) if missing.any() else lefts
