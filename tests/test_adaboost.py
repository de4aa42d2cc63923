import numpy as np
import pandas as pd
import pytest
import sklearn.ensemble
import sklearn.tree
from samples import public
from sklearn.datasets import load_iris, make_classification, make_friedman1
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier

from boskage import AdaBoostClassifier, AdaBoostRegressor, DecisionTreeClassifier


@pytest.mark.parametrize("n_classes", [2, 4])
@pytest.mark.parametrize("member", [None, LogisticRegression()])
def test_samme_equals_scikit_learns(n_classes, member):
    X, y = make_classification(800, 8, n_informative=5, n_classes=n_classes, random_state=0)
    X, w = X.astype(np.float32), np.random.default_rng(0).lognormal(size=800)
    ours, theirs = (
        kind(member, n_estimators=20, learning_rate=0.7).fit(X, y, w)
        for kind in (AdaBoostClassifier, sklearn.ensemble.AdaBoostClassifier)
    )
    np.testing.assert_allclose(ours.estimator_errors_, theirs.estimator_errors_, rtol=1e-5)
    np.testing.assert_allclose(ours.estimator_weights_, theirs.estimator_weights_, atol=1e-5)
    for method in ("staged_decision_function", "staged_predict"):
        stages = [list(getattr(model, method)(X)) for model in (ours, theirs)]
        np.testing.assert_allclose(*stages, atol=1e-5)
    assert list(ours.staged_score(X, y))[-1] == ours.score(X, y)
    if member is None:
        np.testing.assert_allclose(ours.feature_importances_, theirs.feature_importances_)


def test_probabilities_are_confident_where_the_model_is_right():
    X, y = load_iris(return_X_y=True)
    model = AdaBoostClassifier().fit(X, y)
    shares = model.predict_proba(X)
    assert shares.max(axis=1).mean() > 0.9
    np.testing.assert_array_equal(shares.argmax(axis=1), model.predict(X))


def test_one_stump_gives_its_accuracy_as_the_probability():
    X, y = make_classification(500, random_state=0)
    model = AdaBoostClassifier(n_estimators=1).fit(X, y)
    np.testing.assert_allclose(model.predict_proba(X).max(axis=1), model.score(X, y))


def test_a_perfect_member_ends_boosting():
    x, y = np.arange(100.0)[:, None], np.arange(100) // 50
    for kind in (AdaBoostClassifier, AdaBoostRegressor):
        model = kind(random_state=0).fit(x // 10, y)
        assert len(model) == 1 and model.score(x // 10, y) == 1
    assert AdaBoostClassifier().fit(x, y).predict_proba(x).max(axis=1).min() > 0.99


def test_a_first_member_at_chance_gives_even_odds():
    X, y = [[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 0]
    with pytest.warns(UserWarning, match="no better than chance"):
        model = AdaBoostClassifier().fit(X, y)
    assert (model.predict_proba(X) == 0.5).all() and not model.decision_function(X).any()


@pytest.mark.parametrize("rate", [3, 1e6])
@pytest.mark.parametrize("kind", [AdaBoostClassifier, AdaBoostRegressor])
def test_a_large_learning_rate_stays_finite(kind, rate):
    X, y = load_iris(return_X_y=True)
    model = kind(learning_rate=rate, n_estimators=200, random_state=0).fit(X, y)
    assert np.isfinite(model.estimator_weights_).all()
    assert np.isfinite(getattr(model, "predict_proba", model.predict)(X)).all()


@pytest.mark.parametrize("loss", ["linear", "square", "exponential"])
@pytest.mark.parametrize("member", [None, sklearn.tree.DecisionTreeRegressor(max_depth=3)])
def test_r2_predicts_the_weighted_median_and_scores_as_scikit_learns(loss, member):
    X, y = make_friedman1(1500, noise=1, random_state=0)
    model = AdaBoostRegressor(member, loss=loss, random_state=0).fit(X, y)
    votes = np.array([member.predict(X) for member in model.estimators_]).T
    says, predicted = model.estimator_weights_[: len(model)], model.predict(X)
    assert ((votes < predicted[:, None]) @ says <= says.sum() / 2).all()
    assert ((votes > predicted[:, None]) @ says <= says.sum() / 2).all()
    first, *_, last = model.staged_predict(X)
    np.testing.assert_array_equal([first, last], [votes[:, 0], predicted])
    theirs = sklearn.ensemble.AdaBoostRegressor(loss=loss, random_state=0).fit(X, y)
    assert model.score(X, y) == pytest.approx(theirs.score(X, y), abs=0.02)


def test_frames_and_members_without_weights():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"city": rng.choice([*"abcdef", None], 600), "x": rng.normal(size=600)})
    y = np.where(X.city.isin(["a", "d"]) | (X.x > 1), "yes", "no")
    assert AdaBoostClassifier().fit(X, y).score(X, y) == 1
    X = pd.get_dummies(X)
    assert AdaBoostClassifier(KNeighborsClassifier(), random_state=0).fit(X, y).score(X, y) > 0.98


@pytest.mark.parametrize(
    ("name", "n_train", "error"), [("satimage", 4435, 8.8), ("letter", 15000, 3.4)]
)
def test_errors_are_near_breimans(name, n_train, error):
    X, y = public(name)
    model = AdaBoostClassifier(DecisionTreeClassifier(min_samples_split=10))
    model.fit(X[:n_train], y[:n_train])
    assert 100 * (1 - model.score(X[n_train:], y[n_train:])) == pytest.approx(error, abs=1.5)
