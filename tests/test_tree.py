import pickle

import numpy as np
import pandas as pd
import pytest
import sklearn.tree
from samples import assert_same_trees, public, random_columns, random_target, tree_for
from sklearn.exceptions import NotFittedError
from sklearn.metrics import log_loss

from boskage import DecisionTreeClassifier, DecisionTreeRegressor, RandomForestRegressor

INDEX = np.arange(100)
STEP = (INDEX >= 50).astype(float)


@pytest.mark.parametrize(
    ("x", "y"),
    [
        (1.7e9 + INDEX, STEP),
        (1e-9 * INDEX, STEP),
        (INDEX, 1e8 + STEP),
        (INDEX, 1e-9 * STEP),
        (INDEX, 1e-200 * STEP),
        (2**62 + INDEX, STEP),
        (np.where(STEP, np.nextafter(1, 2), 1), STEP),
        (np.where(STEP, 1.7e308, 1.6e308), STEP),
        (np.where(STEP, np.inf, -np.inf), STEP),
        (np.where(STEP, np.inf, INDEX), STEP),
        (np.where(STEP, INDEX, -np.inf), STEP),
    ],
)
@pytest.mark.parametrize("criterion", ["squared_error", "absolute_error"])
def test_a_step_takes_two_leaves_at_any_scale(x, y, criterion):
    model = DecisionTreeRegressor(criterion=criterion).fit(x[:, None], y)
    assert model.get_n_leaves() == 2
    np.testing.assert_array_equal(model.predict(x[:, None]), y)


def test_a_constant_target_takes_one_leaf():
    model = DecisionTreeRegressor().fit(INDEX[:, None], np.full(100, 1234.567))
    assert (model.get_n_leaves(), model.get_depth()) == (1, 0)
    assert model.predict([[0]]) == 1234.567
    assert model.feature_importances_ == 0


def test_negative_zero_is_zero():
    assert DecisionTreeRegressor().fit([[0.0], [-0.0]], [0, 1]).get_n_leaves() == 1


def test_a_tree_thousands_of_levels_deep():
    x = np.arange(4000)[:, None]
    model = pickle.loads(pickle.dumps(DecisionTreeClassifier().fit(x, x[:, 0] % 2)))
    assert model.get_depth() > 2000
    assert model.score(x, x[:, 0] % 2) == 1
    assert model.decision_path(x).sum(axis=1).max() == model.get_depth() + 1


def test_splits_that_gain_nothing_are_made():
    X, y = [[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 0]
    assert DecisionTreeClassifier().fit(X, y).score(X, y) == 1


def test_hitters_tree_of_the_book():
    X, y = public("hitters")
    X, y = X[["Years", "Hits"]], np.log(y)
    grown = DecisionTreeRegressor(max_leaf_nodes=3).fit(X, y)
    for tree in (grown.tree_, DecisionTreeRegressor().fit(X, y).prune(n_leaves=3).tree_):
        assert tree.threshold[tree.feature >= 0].tolist() == [4.5, 117.5]
        assert tree.value[tree.feature < 0].ravel() == pytest.approx([5.107, 5.999, 6.74], abs=1e-3)


def test_carseats_tree_of_the_book():
    X, y = public("carseats")
    X = pd.get_dummies(X, drop_first=True)
    model = DecisionTreeClassifier(criterion="entropy", max_depth=3).fit(X, y > 8)
    assert model.score(X, y > 8) == 0.79
    assert log_loss(y > 8, model.predict_proba(X)) == pytest.approx(0.4711, abs=1e-4)


@pytest.mark.parametrize("criterion", ["gini", "log_loss", "squared_error", "poisson"])
@pytest.mark.parametrize(
    "limits",
    [
        {"max_depth": 3},
        {"max_leaf_nodes": 12},
        {"min_impurity_decrease": 0.004},
        {"min_samples_split": 0.2},
        {"min_samples_leaf": 0.05},
        {"min_weight_fraction_leaf": 0.06},
        {"ccp_alpha": 0.01},
    ],
)
def test_agrees_with_scikit_learn_without_ties(criterion, limits):
    rng = np.random.default_rng(0)
    X, w = rng.normal(size=(600, 4)).astype(np.float32), rng.uniform(0.5, 2, 600)
    y = np.exp(X[:, 0] / 2 + X[:, 1] * X[:, 2] / 4 + rng.normal(size=600) / 3)
    name = "DecisionTreeRegressor"
    if criterion in ("gini", "log_loss"):
        name, y = "DecisionTreeClassifier", np.digitize(y, [0.8, 1.3])
    options = {"criterion": criterion, "min_samples_leaf": 8, **limits}
    ours = globals()[name](**options).fit(X, y, w)
    theirs = getattr(sklearn.tree, name)(**options).fit(X, y, w)
    for field in ("value", "impurity", "n_node_samples", "weighted_n_node_samples"):
        mine, other = (getattr(m.tree_, field)[m.apply(X)] for m in (ours, theirs))
        np.testing.assert_allclose(mine, other, atol=1e-9)
    np.testing.assert_allclose(ours.feature_importances_, theirs.feature_importances_)
    assert ours.get_depth() == theirs.get_depth()
    assert (ours.tree_.n_node_samples == ours.decision_path(X).sum(axis=0).ravel()).all()


def test_all_features_need_no_seed_and_ties_go_to_the_first():
    X = np.random.default_rng(0).normal(size=(300, 3))[:, [0, 1, 2, 0, 1, 2]]
    y = np.random.default_rng(1).integers(3, size=300)
    first, second = (DecisionTreeClassifier().fit(X, y) for _ in range(2))
    assert_same_trees(first, second)
    assert first.tree_.feature.max() == 2


def test_max_features_counts_only_features_that_vary():
    X = np.zeros((100, 50))
    X[:, 7], X[:, 31] = np.random.default_rng(0).random(100), INDEX
    for seed in range(10):
        model = DecisionTreeClassifier(max_features=2, random_state=seed).fit(X, STEP)
        assert model.tree_.feature.tolist() == [31, -2, -2]


def test_random_thresholds_are_uniform_in_value():
    x = np.append(np.linspace(0, 1, 99), 100)[:, None]
    thresholds = [
        DecisionTreeRegressor(splitter="random", max_depth=1, random_state=seed)
        .fit(x, INDEX)
        .tree_.threshold[0]
        for seed in range(400)
    ]
    assert np.histogram(thresholds, 4, (0, 100))[0] == pytest.approx([100] * 4, abs=30)


@pytest.mark.parametrize("criterion", ["gini", "entropy", "squared_error", "absolute_error"])
def test_random_splits_fit_any_column(criterion):
    rng = np.random.default_rng(0)
    X = random_columns(rng, 300)
    y = random_target(rng, X, criterion)
    X[:, 1:][rng.random((300, 4)) < 0.2] = np.nan
    X[:2, 4] = np.inf, -np.inf
    model = tree_for(criterion, splitter="random", categorical_features=[1], random_state=0)
    np.testing.assert_array_equal(model.fit(X, y).predict(X), y)


@pytest.mark.parametrize(
    "criterion", ["gini", "entropy", "squared_error", "absolute_error", "poisson"]
)
@pytest.mark.parametrize("splitter", ["best", "random"])
@pytest.mark.parametrize("seed", range(4))
def test_monotonic_constraints_hold_everywhere(criterion, splitter, seed):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.normal(size=(500, 3)), columns=["up", "down", "free"])
    y = random_target(rng, X.to_numpy() * [1, -1, 1], criterion, n_classes=2)
    X = X.mask(rng.random(X.shape) < 0.1 * (seed % 2))
    constraint = {"up": 1, "down": -1} if seed < 2 else [1, -1, 0]
    model = tree_for(criterion, splitter=splitter, monotonic_cst=constraint, random_state=0).fit(
        X, y
    )
    assert model.get_n_leaves() > 1 or splitter == "random"
    predict = getattr(model, "predict_proba", model.predict)
    for name, sign in (("up", 1), ("down", -1)):
        grid = [
            predict(X.assign(**{name: x})).reshape(500, -1)[:, -1] for x in np.linspace(-3, 3, 25)
        ]
        assert (sign * np.diff(grid, axis=0) >= -1e-12).all()


def test_a_constraint_that_the_data_meets_costs_nothing():
    model = DecisionTreeRegressor(monotonic_cst=[1]).fit(INDEX[:, None], INDEX**2)
    assert model.score(INDEX[:, None], INDEX**2) == 1


@pytest.mark.parametrize(
    "labels",
    [
        ["b", "a"],
        [True, False],
        [2.0, -1.0],
        np.array([1, "a"], object),
        np.array(["2020-01-01", "2019-01-01"], "M8[D]"),
        pd.Categorical(["y", "x"], categories=["y", "unused", "x"]),
        pd.array([7, 3], "Int64"),
    ],
)
def test_labels_of_any_type(labels):
    y = pd.Series(labels) if isinstance(labels, pd.api.extensions.ExtensionArray) else labels
    model = DecisionTreeClassifier().fit([[0], [1]], y)
    assert list(model.predict([[0], [1]])) == list(labels)
    assert model.n_classes_ == 2


def test_a_class_for_every_row():
    X = np.random.default_rng(0).normal(size=(3000, 2))
    with pytest.warns(UserWarning, match="3,000 classes"):
        model = DecisionTreeClassifier(criterion="entropy").fit(X, np.arange(3000))
    np.testing.assert_array_equal(model.predict(X), np.arange(3000))


def test_the_arrays_are_read_only():
    tree = pickle.loads(pickle.dumps(DecisionTreeRegressor().fit(INDEX[:, None], STEP))).tree_
    for name in ("children_left", "feature", "threshold", "value", "impurity", "n_node_samples"):
        with pytest.raises(ValueError, match="read-only"):
            getattr(tree, name)[0] = 0
        with pytest.raises(AttributeError):
            setattr(tree, name, None)


@pytest.mark.parametrize(
    "kind", [DecisionTreeRegressor, DecisionTreeClassifier, RandomForestRegressor]
)
@pytest.mark.parametrize(
    ("X", "y", "message"),
    [
        ([[1], [2]], [0, np.nan], "y contains NaN.*row 1"),
        ([[1], [2]], [0, None], "y contains NaN.*row 1"),
        ([[1], [2]], [np.inf, 0], "y contains infinity, at row 0"),
        ([[1], [2]], [1e200, 0], "beyond the limit"),
        (np.empty((0, 2)), [], "0 sample"),
        ([[1], [2]], [1], "inconsistent numbers of samples: 2 and 1"),
        ([1, 2], [1, 2], "Reshape your data"),
        ([[1], [2, 3]], [1, 2], "same length"),
    ],
)
def test_bad_data(kind, X, y, message):
    with pytest.raises(ValueError, match=message):
        kind().fit(X, y)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("criterion", "gini"),
        ("max_depth", 0),
        ("max_depth", 2.5),
        ("min_samples_split", 1),
        ("min_samples_leaf", 1.0),
        ("max_features", "auto"),
        ("max_leaf_nodes", 1),
        ("min_impurity_decrease", np.nan),
        ("n_estimators", 0),
        ("n_jobs", 0),
        ("max_samples", 0.0),
        ("bootstrap", "yes"),
        ("random_state", -1),
        ("monotonic_cst", [1, 1]),
        ("monotonic_cst", {"nowhere": 1}),
        ("categorical_features", [1]),
    ],
)
def test_bad_parameters_are_named(name, value):
    with pytest.raises(ValueError, match=name):
        RandomForestRegressor(**{name: value}).fit(INDEX[:, None], STEP)


def test_misuse_is_explained():
    with pytest.raises(NotFittedError):
        DecisionTreeRegressor().predict([[1]])
    with pytest.raises(ValueError, match=r"X has 2 features.*expecting 1"):
        DecisionTreeRegressor().fit([[1]], [1]).predict([[1, 2]])
    with pytest.raises(ValueError, match="y must hold numbers, but holds 'b'"):
        DecisionTreeRegressor().fit([[0], [1], [2]], ["1.14", "b", "c"])
    with pytest.raises(ValueError, match="y must hold numbers, but holds 'a'"):
        DecisionTreeRegressor().fit([[1], [2]], np.array([1, "a"], object))
    with pytest.raises(ValueError, match="negative"):
        DecisionTreeRegressor(criterion="poisson").fit([[1], [2]], [1, -1])
    with pytest.raises(ValueError, match="two classes"):
        DecisionTreeClassifier(monotonic_cst=[1]).fit([[1], [2], [3]], [1, 2, 3])


@pytest.mark.parametrize("sign", [1, -1])
def test_rounding_leaves_no_poisson_leaf_at_zero(sign):
    y = (np.arange(500_000) % 3 == 1) * 1.0
    assert DecisionTreeRegressor(criterion="poisson").fit(sign * y[:, None], y).get_n_leaves() == 1
    y, weights = np.r_[3.0, np.zeros(99)], np.r_[1e-3, np.ones(99)]
    model = DecisionTreeRegressor(criterion=np.str_("poisson")).fit(sign * y[:, None], y, weights)
    assert model.get_n_leaves() == 1
