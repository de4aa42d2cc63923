"""The methods of `tree_` answer as scikit-learn's do."""

import numpy as np
import pytest
import sklearn.tree
from mixed import child_for, encoded, mixed_frame
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

import boskage

RNG = np.random.default_rng(0)
X = RNG.integers(-50, 50, (600, 4)).astype(np.float32)
Y = X[:, :2] * X[:, 2:] + RNG.normal(size=(600, 2))


def twins(name, y):
    """Leaves are large enough that no two splits tie, so both libraries grow the same tree."""
    kinds = getattr(boskage, name), getattr(sklearn.tree, name)
    return [kind(max_depth=3, min_samples_leaf=30).fit(X, y).tree_ for kind in kinds]


@pytest.mark.parametrize("y", [Y[:, 0], Y], ids=["one output", "two"])
@pytest.mark.parametrize("name", ["DecisionTreeRegressor", "DecisionTreeClassifier"])
def test_methods_equal_scikit_learns(name, y):
    ours, theirs = twins(name, y if name.endswith("Regressor") else np.digitize(y, [-400, 400]))
    assert {name for name in dir(theirs) if name[0] != "_"} <= set(dir(ours))
    for rows in X, sparse.csr_matrix(X):
        assert_allclose(ours.predict(rows), theirs.predict(rows), strict=True)
        depths = [tree.compute_node_depths()[tree.apply(rows)] for tree in (ours, theirs)]
        assert_array_equal(*depths, strict=True)
        sizes = [tree.decision_path(rows) @ tree.n_node_samples for tree in (ours, theirs)]
        assert_array_equal(*sizes)
    for normalize in True, False:
        assert_allclose(*(tree.compute_feature_importances(normalize) for tree in (ours, theirs)))


def test_partial_dependence_equals_scikit_learns():
    features, results = np.array([2, 1], np.intp), np.ones((2, 50))
    for tree, out in zip(twins("DecisionTreeRegressor", Y[:, 0]), results, strict=True):
        tree.compute_partial_dependence(X[:50, :2].copy(), features, out)
    assert results[0].std() > 1
    assert_allclose(*results)


def test_categories_and_missing_values():
    frame, y = mixed_frame(np.random.default_rng(0), 300)
    model = boskage.DecisionTreeRegressor(max_depth=6).fit(frame, y)
    tree, codes, out = model.tree_, encoded(model, frame), np.zeros(300)
    assert tree.is_categorical.any()
    for row, leaf in zip(codes, tree.apply(codes), strict=True):
        node = 0
        while tree.children_left[node] > 0:
            node = child_for(tree, node, row)
        assert leaf == node
    tree.compute_partial_dependence(codes, range(tree.n_features), out)
    assert_allclose(out, model.predict(frame))


def test_bad_input():
    tree = boskage.DecisionTreeRegressor(max_depth=1).fit(X, Y).tree_
    with pytest.raises(ValueError, match="X has 3 features"):
        tree.apply(X[:, :3])
    with pytest.raises(ValueError, match="target_features"):
        tree.compute_partial_dependence(X[:, :1], [4], np.zeros(len(X)))
