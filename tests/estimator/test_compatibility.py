"""A scikit-learn script runs with only its import changed."""

import inspect
import pickle

import numpy as np
import pandas as pd
import pytest
import sklearn.ensemble
import sklearn.tree
from scipy import sparse
from sklearn.base import clone, is_classifier
from sklearn.datasets import load_iris
from sklearn.decomposition import PCA
from sklearn.dummy import DummyRegressor
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

import boskage

NAMES = [name for name in boskage.__all__ if "Classifier" in name or "Regressor" in name]
UNSUPERVISED = ["IsolationForest", "RandomTreesEmbedding"]
THEIRS = vars(sklearn.tree) | vars(sklearn.ensemble)


def small(name):
    model = getattr(boskage, name)(*["fast"] * name.startswith("Auto"))
    sizes = {"n_estimators", "max_iter"} & set(model.get_params())
    return model.set_params(**dict.fromkeys(sizes, 10))


def expected_failures(model):
    reason = None
    if getattr(model, "bootstrap", False):
        reason = "a bootstrap draws a repeated row several times over, and a weighted row once"
    if getattr(model, "l2_regularization", 0) or isinstance(model, boskage.AutoClassifier):
        reason = "weights are relative: repeating rows weakens the L2 penalty, and they do not"
    if isinstance(model, boskage.IsolationForest):
        reason = "a weight is a row's chance of being drawn, and repeats are more rows to draw"
    if reason is None:
        return {}
    return {
        f"check_sample_weight_equivalence_on_{kind}_data": reason for kind in ("dense", "sparse")
    }


@pytest.mark.filterwarnings("ignore")
@parametrize_with_checks(
    list(map(small, NAMES + UNSUPERVISED)), expected_failed_checks=expected_failures
)
def test_estimator_checks(estimator, check):
    check(estimator)


# Each is explained in docs/scikit-learn.md.
LEFT_OUT = {"check_input", "fit_params", "params"}


def public(model):
    names = (name for name in dir(model) if not name.startswith(("_", "set_")))
    return {name for name in names if hasattr(model, name)}


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    "name", [n for n in NAMES + UNSUPERVISED if n in THEIRS and "Boost" not in n]
)
def test_signatures_and_attributes_cover_scikit_learns(name):
    X, y = load_iris(return_X_y=True, as_frame=True)
    ours, theirs = getattr(boskage, name)(), THEIRS[name]()
    assert theirs.get_params().items() <= ours.get_params().items()
    for model in (ours, theirs):
        if "n_estimators" in model.get_params():
            model.set_params(n_estimators=20)
        if "oob_score" in model.get_params():
            model.set_params(oob_score=True, bootstrap=True)
        model.fit(X, y)
    unused = {"estimator_params"} if "Bagging" in name else {"class_weight"}
    if name in UNSUPERVISED:  # scikit-learn's inherit these without using them
        unused |= {"bootstrap", "bootstrap_features", "criterion", "max_features", "max_samples"}
        unused |= {"estimator", "estimator_params", "oob_score"}
    if name == "RandomTreesEmbedding":
        unused |= {"one_hot_encoder_", "estimators_samples_", "param"}
    internal = unused - set(theirs.get_params())
    assert public(theirs) - internal <= public(ours)
    for method in [
        "__init__",
        *filter(lambda n: inspect.ismethod(getattr(theirs, n)), public(theirs)),
    ]:
        wanted, given = (inspect.signature(getattr(m, method)).parameters for m in (theirs, ours))
        assert set(wanted) - LEFT_OUT <= set(given), method
        by_place = [n for n, p in wanted.items() if p.kind == p.POSITIONAL_OR_KEYWORD]
        by_place = [n for n in by_place if n not in LEFT_OUT]
        assert list(given)[: len(by_place)] == by_place


@pytest.mark.parametrize("name", NAMES)
def test_pipeline_search_and_pickle(name):
    X, y = load_iris(return_X_y=True)
    order = np.random.default_rng(0).permutation(150)
    pipeline = make_pipeline(PCA(), small(name).set_params(random_state=0))
    if hasattr(pipeline[-1], "learning_rate"):
        pipeline[-1].set_params(learning_rate=0.5)
    search = GridSearchCV(pipeline, {"pca__n_components": [2, 3]}, cv=3).fit(X[order], y[order])
    assert search.best_score_ > (0.7 if is_classifier(pipeline) else 0.6)
    copy = pickle.loads(pickle.dumps(search.best_estimator_))
    np.testing.assert_array_equal(copy.predict(X), search.predict(X))
    assert not hasattr(clone(copy[-1]), "n_features_in_")


@pytest.mark.parametrize("name", [*NAMES, *UNSUPERVISED, "GradientBoostingRanker"])
def test_help_shows_every_parameter(name):
    kind = getattr(boskage, name)
    assert all(f"\n{parameter} : " in kind.__doc__ for parameter in kind().get_params())


@pytest.mark.parametrize("module", [sklearn.tree, sklearn.ensemble])
def test_names_are_in_the_modules_where_scikit_learn_has_them(module):
    ours = getattr(boskage, module.__name__.removeprefix("sklearn."))
    assert set(ours.__all__) == set(module.__all__) & set(boskage.__all__)
    assert all(getattr(ours, name) is getattr(boskage, name) for name in ours.__all__)


@pytest.mark.parametrize("name", ["export_graphviz", "export_text", "plot_tree"])
def test_functions_take_scikit_learns_arguments(name):
    ours, theirs = (inspect.signature(f).parameters for f in (vars(boskage)[name], THEIRS[name]))
    assert [(p.name, p.kind) for p in ours.values()] == [(p.name, p.kind) for p in theirs.values()]


@pytest.mark.filterwarnings("ignore:X does not have valid feature names")  # from their forest
@pytest.mark.parametrize("listed", ["from_dtype", ["kind"], [1], [False, True]], ids=str)
@pytest.mark.parametrize("name", ["DecisionTreeRegressor", "RandomForestRegressor"])
def test_categorical_splits_equal_scikit_learns(name, listed):
    rng = np.random.default_rng(0)
    codes = rng.integers(8, size=400)
    X = pd.DataFrame({"size": rng.integers(20, size=400), "kind": pd.Categorical(codes)})
    y = rng.normal(size=8)[codes] + X["size"] / 8 + rng.normal(size=400) / 9
    options = {"categorical_features": listed, "max_depth": 3}
    options |= {"n_estimators": 2, "bootstrap": False} if "Forest" in name else {}
    ours, theirs = (kinds[name](**options).fit(X, y) for kinds in (vars(boskage), THEIRS))
    np.testing.assert_allclose(ours.predict(X), theirs.predict(X))
    np.testing.assert_array_equal(ours.is_categorical_, theirs.is_categorical_, strict=True)
    # The libraries number their nodes differently.
    nodes = [(model[0] if "Forest" in name else model).tree_ for model in (ours, theirs)]
    found = [sorted(zip(tree.n_node_samples, tree.split_kind, strict=True)) for tree in nodes]
    assert found[0] == found[1]
    assert set(nodes[0].split_kind) == {-1, 0, 1} and nodes[0].split_kind.dtype == np.int8


@pytest.mark.parametrize("name", NAMES + UNSUPERVISED)
def test_from_dtype_adds_no_category(name):
    model = small(name)
    if "Ada" in name or "Bagging" in name:
        tree = boskage.ExtraTreeClassifier if is_classifier(model) else boskage.ExtraTreeRegressor
        model.set_params(estimator=tree(categorical_features="from_dtype"))
    else:
        model.set_params(categorical_features="from_dtype")
    X, y = pd.DataFrame({"size": np.arange(40) % 5, "kind": np.arange(40) % 4}), np.arange(40) % 2
    assert model.fit(X, y).is_categorical_ is None
    assert model.fit(X.astype({"kind": "category"}), y).is_categorical_.tolist() == [False, True]


def test_a_forest_tells_how_its_trees_are_made():
    forest = boskage.ExtraTreesRegressor(2, max_depth=3).fit([[0], [1]], [0, 1])
    tree = forest.estimator.set_params(**{n: getattr(forest, n) for n in forest.estimator_params})
    assert type(tree) is boskage.ExtraTreeRegressor
    assert tree.get_params() == forest[0].get_params()


@pytest.mark.parametrize("kind", [sparse.csr_matrix, sparse.csc_matrix, sparse.csr_array])
def test_foreign_members_get_the_users_kind_of_sparse_matrix(kind):
    class Member(DummyRegressor):
        def fit(self, X, y):
            self.kind_ = type(X)
            return super().fit(X, y)

    bag = boskage.BaggingRegressor(Member(), max_features=2, n_jobs=1)
    assert {member.kind_ for member in bag.fit(kind(np.eye(4)), range(4))} == {kind}
