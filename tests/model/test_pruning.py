import numpy as np
import pytest
import sklearn.tree
from samples import assert_same_trees, random_columns, random_target, tree_for
from sklearn.model_selection import GridSearchCV, GroupKFold, KFold, StratifiedKFold

from boskage import (
    DecisionTreeClassifierCV,
    DecisionTreeRegressor,
    DecisionTreeRegressorCV,
    RandomForestRegressor,
)


def problem(criterion, n=300):
    rng = np.random.default_rng(5)
    X = random_columns(rng, n).astype(np.float32)
    return X, random_target(rng, X, criterion) + 3 * (X[:, 0] > 0), rng.uniform(0.5, 2, n)


def test_path_agrees_with_scikit_learn():
    X, y, w = problem("squared_error")
    ours = DecisionTreeRegressor().cost_complexity_pruning_path(X, y, w)
    theirs = sklearn.tree.DecisionTreeRegressor().cost_complexity_pruning_path(X, y, w)
    np.testing.assert_allclose(ours.ccp_alphas, theirs.ccp_alphas, atol=1e-12)
    np.testing.assert_allclose(ours.impurities, theirs.impurities, atol=1e-12)


@pytest.mark.parametrize("criterion", ["gini", "entropy", "squared_error", "absolute_error"])
@pytest.mark.parametrize("alpha", [0.002, 0.01, 10])
def test_pruning_minimises_cost_and_equals_a_refit(criterion, alpha):
    X, y, w = problem(criterion)
    full = tree_for(criterion, categorical_features=[2]).fit(X, y, w)
    tree, n_nodes = full.tree_, full.tree_.node_count

    def least_cost(node):
        own = tree.impurity[node] * tree.weighted_n_node_samples[node] / w.sum() + alpha
        left = tree.children_left[node]
        return own if left < 0 else min(own, least_cost(left) + least_cost(left + 1))

    pruned = full.prune(alpha=alpha)
    leaves = pruned.apply(X)
    cost = np.average(pruned.tree_.impurity[leaves], weights=w) + alpha * pruned.get_n_leaves()
    assert cost == pytest.approx(least_cost(0))
    assert full.tree_.node_count == n_nodes and pruned.ccp_alpha == alpha
    assert_same_trees(
        pruned, tree_for(criterion, categorical_features=[2], ccp_alpha=alpha).fit(X, y, w)
    )
    if hasattr(pruned, "classes_"):
        rows = leaves == leaves[0]
        shares = [w[rows & (y == label)].sum() / w[rows].sum() for label in pruned.classes_]
        np.testing.assert_allclose(pruned.predict_proba(X[:1])[0], shares)


def test_pruning_to_any_number_of_leaves():
    X, y, _ = problem("gini")
    full = tree_for("gini").fit(X, y)
    for n_leaves in range(1, full.get_n_leaves() + 3):
        pruned = full.prune(n_leaves=n_leaves)
        assert len(set(pruned.apply(X))) == min(n_leaves, full.get_n_leaves())
    for arguments in ({}, {"alpha": 1, "n_leaves": 2}, {"n_leaves": 0}, {"alpha": -1}):
        with pytest.raises(ValueError, match=r"alpha|n_leaves"):
            full.prune(**arguments)


def test_forests_prune_each_tree():
    X, y, _ = problem("squared_error")
    full, pruned = (
        RandomForestRegressor(3, ccp_alpha=a, random_state=0).fit(X, y) for a in (0, 0.05)
    )
    for before, after in zip(full, pruned, strict=True):
        assert_same_trees(before.prune(alpha=0.05), after)
        assert after.get_n_leaves() < before.get_n_leaves()


@pytest.mark.parametrize(
    ("kind", "criterion"),
    [(DecisionTreeClassifierCV, "gini"), (DecisionTreeRegressorCV, "squared_error")],
)
def test_cross_validation_equals_a_grid_search(kind, criterion):
    X, y, _ = problem(criterion, 150)
    model = kind(cv=3).fit(X, y)
    results = model.cv_results_
    cv = (StratifiedKFold if criterion == "gini" else KFold)(3, shuffle=True, random_state=0)
    search = GridSearchCV(tree_for(criterion), {"ccp_alpha": results["ccp_alpha"]}, cv=cv).fit(X, y)
    for key in ("mean_test_score", "std_test_score", "split2_test_score"):
        np.testing.assert_allclose(results[key], search.cv_results_[key], atol=1e-12)
    chosen = results["ccp_alpha"] == model.ccp_alpha_
    assert results["mean_test_score"][chosen] == pytest.approx(search.best_score_)
    assert results["n_leaves"][chosen] == model.get_n_leaves()
    assert_same_trees(model, tree_for(criterion, ccp_alpha=model.ccp_alpha_).fit(X, y))
    assert 1 < kind(cv=3, rule="1se").fit(X, y).get_n_leaves() <= model.get_n_leaves()


def test_groups_stop_copies_from_flattering_the_tree():
    rng = np.random.default_rng(0)
    groups = np.arange(600) % 61
    X, y = rng.normal(size=(61, 2))[groups], rng.normal(size=61)[groups]
    assert DecisionTreeRegressorCV().fit(X, y).get_n_leaves() == 61
    for cv in (5, GroupKFold(4)):
        assert (
            DecisionTreeRegressorCV(cv=cv, rule="1se").fit(X, y, groups=groups).get_n_leaves() < 5
        )


def test_cross_validation_scores_by_class_weight():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(2000, 4))
    y = X[:, 0] + rng.normal(size=2000) > 2.5
    by_class = DecisionTreeClassifierCV(class_weight={True: 25}).fit(X, y)
    by_row = DecisionTreeClassifierCV().fit(X, y, np.where(y, 25, 1))
    assert by_class.get_n_leaves() == by_row.get_n_leaves() > 1


def test_folds_of_one_row_do_not_depend_on_the_unit():
    X, y = np.arange(30.0)[:, None], np.sin(np.arange(30) / 4)
    sizes = {DecisionTreeRegressorCV(cv=30).fit(X, y * unit).get_n_leaves() for unit in (1, 2**-30)}
    assert len(sizes) == 1


def test_sorted_rows_do_not_mislead_cross_validation():
    rng = np.random.default_rng(0)
    X = rng.random((3000, 2))
    y = 3 * X[:, 0] + rng.normal(size=3000)
    given, shuffled = (
        DecisionTreeRegressorCV().fit(X[rows], y[rows]).cv_results_["mean_test_score"].max()
        for rows in (np.argsort(y), np.arange(3000))
    )
    assert given == pytest.approx(shuffled, abs=0.02)


def test_folds_follow_the_seed_and_need_none():
    X, y, _ = problem("squared_error", 150)

    def scores(**settings):
        return DecisionTreeRegressorCV(**settings).fit(X, y).cv_results_["split0_test_score"][-1]

    assert scores() == scores() != scores(random_state=1) == scores(random_state=1)
    assert scores(random_state=1) == scores(cv=KFold(5, shuffle=True, random_state=1))
    assert len({scores(random_state=np.random.default_rng(2)) for _ in range(2)}) == 1
