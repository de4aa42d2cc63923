"""Every node against brute force. The sizes reach each scan: small nodes, sorts and buckets."""

import numpy as np
import pytest
from oracle import assert_exact, least_loss, loss
from paths import taking
from samples import assert_same_trees, random_columns, random_target, random_weights, tree_for
from scipy import sparse

# The criteria whose scorers have the optional functions, and so take the fast paths.
FAST_CASES = [
    ("gini", 2),
    ("gini", 3),
    ("gini", 12),
    ("entropy", 2),
    ("entropy", 7),
    ("squared_error", 0),
    ("poisson", 0),
]
CASES = [*FAST_CASES, ("absolute_error", 0)]
every_criterion = pytest.mark.parametrize(("criterion", "n_classes"), CASES)


def problem(seed, n, criterion, n_classes, missing=0.0):
    rng = np.random.default_rng(seed)
    X = random_columns(rng, n)
    y = random_target(rng, X, criterion, n_classes)
    X[rng.random(X.shape) < missing] = np.nan
    return X, y, random_weights(rng, n)


@every_criterion
@pytest.mark.parametrize("missing", [0, 0.15])
@pytest.mark.parametrize("seed", range(2))
def test_full_trees(criterion, n_classes, missing, seed):
    X, y, w = problem(seed, 90, criterion, n_classes, missing)
    assert_exact(tree_for(criterion).fit(X, y, w), X, y, w)


@every_criterion
@pytest.mark.parametrize("seed", range(3))
def test_limits_on_leaves(criterion, n_classes, seed):
    X, y, w = problem(seed, 200, criterion, n_classes, missing=0.1 * (seed % 2))
    limits = {"min_samples_leaf": [7, 1, 30][seed], "min_weight_fraction_leaf": 0.033 * seed}
    assert_exact(tree_for(criterion, max_depth=4, **limits).fit(X, y, w), X, y, w)


@pytest.mark.parametrize(("criterion", "n_classes"), FAST_CASES)
def test_bounds_hide_no_split(criterion, n_classes):
    """Weak signals and wild weights make the most buckets look promising."""
    for seed in range(12):
        X, y, w = problem(
            seed, 150 + 60 * seed, criterion, n_classes, missing=0.1 * (seed % 3 == 0)
        )
        X = X[:, [[0, 3, 4][seed % 3]]]
        model = tree_for(criterion, max_depth=1, min_samples_leaf=1 + 9 * (seed % 4 == 0))
        assert_exact(model.fit(X, y, w), X, y, w)


@pytest.mark.parametrize("seed", range(6))
@taking("refined_buckets")
def test_large_nodes_match_a_plain_sort_and_scan(seed):
    rng = np.random.default_rng(seed)
    n = 100_000  # more distinct values than 16 bits hold
    x, w = rng.normal(size=n), random_weights(rng, n) + 0.1
    y = rng.standard_t(2, n) + 0.01 * seed * (x > 1)
    order = np.argsort(x)
    sums = np.cumsum((w * (y - np.average(y, weights=w)))[order])[:-1]
    left = np.cumsum(w[order])[:-1]
    best = np.argmax(sums**2 / (left * (w.sum() - left)))
    tree = tree_for("squared_error", max_depth=1).fit(x[:, None], y, w).tree_
    assert tree.n_node_samples[1] == best + 1


@pytest.mark.parametrize(("criterion", "n_classes"), [CASES[i] for i in (1, 4, 5, 7)])
def test_several_outputs(criterion, n_classes):
    rng = np.random.default_rng(0)
    X, w = random_columns(rng, 260), random_weights(rng, 260)
    y = np.column_stack([random_target(rng, X, criterion, k) for k in (2, n_classes or 2)])
    y = y if n_classes else y * [1, 3]
    assert_exact(tree_for(criterion, max_depth=4).fit(X, y, w), X, y, w)


@pytest.mark.parametrize(("criterion", "n_classes"), FAST_CASES)
@pytest.mark.parametrize("min_rows", [1, 12])
def test_sets_of_levels(criterion, n_classes, min_rows):
    rng = np.random.default_rng(min_rows)
    X = np.column_stack([rng.integers(6, size=150) * 10.0, rng.integers(4, size=(150, 2))])
    y, w = random_target(rng, X, criterion, n_classes), random_weights(rng, 150)
    y = y + (criterion == "poisson")
    X[rng.random(X.shape) < 0.1] = np.nan
    model = tree_for(criterion, categorical_features=[0, 2], min_samples_leaf=min_rows)
    with taking("every_subset") if n_classes > 2 else taking():
        assert_exact(model.fit(X, y, w), X, y, w, categorical=(0, 2))


@pytest.mark.parametrize(("criterion", "n_classes"), [CASES[i] for i in (0, 3, 5, 6)])
def test_ordering_finds_the_best_of_many_levels(criterion, n_classes):
    rng = np.random.default_rng(1)
    X = rng.integers(12, size=(300, 1)).astype(float)
    y, w = random_target(rng, X, criterion, n_classes), rng.lognormal(size=300)
    with taking() if criterion == "entropy" else taking("merged_levels"):
        model = tree_for(criterion, categorical_features=[0], max_depth=1).fit(X, y, w)
    assert_exact(model, X, y, w, categorical=(0,))


def test_ordering_is_good_for_many_classes():
    rng = np.random.default_rng(2)
    x = rng.integers(13, size=2000)
    y = np.array([rng.choice(5, p=shares) for shares in rng.dirichlet(np.ones(5), 13)[x]])
    X, w = x[:, None].astype(float), np.ones(2000)
    tree = tree_for("gini", categorical_features=[0], max_depth=1).fit(X, y).tree_
    found = tree.impurity[1:] @ tree.weighted_n_node_samples[1:]
    whole = loss("gini", y, w)
    assert whole - found > 0.9 * (whole - least_loss("gini", X, y, w, categorical=(0,)))


@every_criterion
@pytest.mark.parametrize("min_rows", [1, 4])
def test_sparse_columns_give_the_dense_tree(criterion, n_classes, min_rows):
    rng = np.random.default_rng(3)
    X = rng.normal(size=(500, 60)).round(1) * (rng.random((500, 60)) < np.geomspace(0.9, 0.004, 60))
    y, w = random_target(rng, X, criterion, n_classes), rng.poisson(1, 500)
    X[rng.random(X.shape) < 0.002] = np.nan
    dense = tree_for(criterion, min_samples_leaf=min_rows).fit(X, y, w)
    with taking() if criterion == "absolute_error" else taking("merged_zeros"):
        thin = tree_for(criterion, min_samples_leaf=min_rows).fit(sparse.csc_array(X), y, w)
    assert_same_trees(dense, thin)
    np.testing.assert_array_equal(thin.apply(sparse.csr_array(X)), dense.apply(X))


@every_criterion
def test_integer_weights_equal_repeated_rows(criterion, n_classes):
    X, y, _ = problem(4, 400, criterion, n_classes)
    counts = np.random.default_rng(4).integers(1, 4, 400)
    weighted = tree_for(criterion).fit(X, y, counts)
    repeated = tree_for(criterion).fit(X.repeat(counts, axis=0), y.repeat(counts))
    np.testing.assert_array_equal(weighted.tree_.threshold, repeated.tree_.threshold)


@every_criterion
@pytest.mark.parametrize("options", [{}, {"max_features": 2}, {"max_leaf_nodes": 40}])
def test_threads_do_not_change_a_tree(criterion, n_classes, options):
    X, y, w = problem(5, 9000, criterion, n_classes, missing=0.02)
    X[:, 1] = X[:, 1].round()
    options = {"categorical_features": [1], "random_state": 0, **options}
    one, three = (tree_for(criterion, n_jobs=n, **options).fit(X, y, w) for n in (1, 3))
    assert one.tree_.nodes.tobytes() == three.tree_.nodes.tobytes()
    assert one.tree_.value.tobytes() == three.tree_.value.tobytes()
    reached = np.bincount(one.apply(X[w > 0]), minlength=one.tree_.node_count)
    np.testing.assert_array_equal(reached, one.tree_.n_node_samples * one.tree_.is_leaf)


@every_criterion
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_random_cuts_in_lanes_equal_those_tried_one_by_one(criterion, n_classes, dtype):
    X, y, w = problem(6, 300, criterion, n_classes, missing=0.05)
    X = np.hstack([X, X[::-1]]).astype(dtype)
    options = {"splitter": "random", "random_state": 0, "min_samples_leaf": 8, "max_depth": 3}
    with taking("random_lanes") if (criterion, n_classes) in FAST_CASES else taking():
        dense = tree_for(criterion, **options).fit(X, y, w)
    with taking(avoiding=["random_lanes"]):
        assert_same_trees(dense, tree_for(criterion, **options).fit(sparse.csr_array(X), y, w))
